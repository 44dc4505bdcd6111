import pytest

from support.cluster import Cluster, Site


@pytest.fixture
def at_site(user, cold):
    """Starts a cluster with the given rules, and logs the user in."""
    clusters = []

    def start(**rules):
        clusters.append(cluster := Cluster(Site(**rules)))
        cluster.start()
        user.prefix = cluster.prefix
        user.env |= cluster.user_env
        return cluster

    yield start
    for cluster in clusters:
        cluster.stop()


@pytest.fixture
def cluster(at_site):
    return at_site()
