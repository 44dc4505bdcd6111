"""What a sweep adds to itself once its runs have been judged.

A proposer looks at widths, bends and edges, and never at a verdict. So the intervals keep their
coverage, and nothing is steered towards a theorem.
"""
