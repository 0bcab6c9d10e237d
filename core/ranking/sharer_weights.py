"""How much an account's share counts, from who reshares whom."""

import math
from collections.abc import Iterable

MAX_WEIGHT = 3.0

Edge = tuple[str, str]  # an account, and the one that it reshared; empty for a post of its own


def account_weights(edges: Iterable[Edge]) -> dict[str, float]:
    """1 for an account that nobody reshares, and 1 more for each tenfold PageRank, up to MAX_WEIGHT."""
    return {account: min(1 + math.log10(standing), MAX_WEIGHT) for account, standing in _standings(edges).items()}


def suggest_accounts(edges: Iterable[Edge], followed: Iterable[str], limit: int = 3) -> list[str]:
    """The most central accounts that are not followed."""
    standings = _standings(edges)
    candidates = {account for account, standing in standings.items() if standing > 1} - set(followed)
    return sorted(candidates, key=lambda account: (-standings[account], account))[:limit]


def _standings(edges: Iterable[Edge]) -> dict[str, float]:
    """PageRank, as a multiple of that of an account which nobody reshares."""
    # A pair counts once however often it recurs, so volume gains nothing.
    pairs = sorted(set(edges))
    reshares = [(account, origin) for account, origin in pairs if account and origin and origin != account]
    standings = {account: 1.0 for account, _ in pairs if account}
    if not reshares:
        return standings

    import networkx

    graph = networkx.DiGraph(reshares)
    graph.add_node("")  # nobody's source, as the unit
    ranks = networkx.pagerank(graph, tol=1e-10, max_iter=500)
    unit = ranks.pop("")
    # Two accounts that reshare only each other would hoard rank, so each distinct resharer can add 1 at most.
    return standings | {account: min(rank / unit, 1 + graph.in_degree(account)) for account, rank in ranks.items()}
