"""The compiled engines that play every table agent."""
