"""Whether centrality picks the accounts that others go on to reshare, and what a noisy account can gain.

Run with `python -m benchmarks.sharers`.
"""

from collections import Counter

from sklearn.metrics import roc_auc_score

from core.ranking.sharer_weights import Edge, account_weights
from recipes.corpus import corpus_rows

NOISE = 10_000


def resharers(edges: list[Edge]) -> Counter[str]:
    return Counter(origin for account, origin in set(edges) if origin and origin != account)


def main() -> None:
    rows = sorted(corpus_rows("frontpage/stock-shares"), key=lambda row: row["posted_at"])
    edges = [(row["sharer"], row["reshared_from"]) for row in rows]
    earlier, later = edges[: len(edges) // 2], edges[len(edges) // 2 :]
    weights = account_weights(earlier)
    accounts = sorted(weights)
    volume = Counter(account for account, _ in earlier)
    reshared_later = resharers(later)
    rankings = {"weight": weights, "distinct resharers": resharers(earlier), "links posted": volume}

    print(f"{len(accounts):,} accounts, {sum(weight == 1 for weight in weights.values()):,} of weight 1")
    print("| Accounts ranked by | AUC for being reshared later | Of the top 50, reshared later |\n|---|---|---|")
    truth = [account in reshared_later for account in accounts]
    for name, ranking in rankings.items():
        scores = [ranking[account] for account in accounts]
        top = sorted(accounts, key=ranking.__getitem__, reverse=True)[:50]
        print(f"| {name} | {roc_auc_score(truth, scores):.3f} | {sum(account in reshared_later for account in top)} |")

    noise = {
        f"posts {NOISE:,} links": [("noisy", "")] * NOISE,
        f"reshares itself {NOISE:,} times": [("noisy", "noisy")] * NOISE,
        "reshares every account": [("noisy", account) for account in accounts],
        f"trades {NOISE:,} reshares with a second account": [("noisy", "twin"), ("twin", "noisy")] * NOISE,
    }
    print(f"\n| An added account that | Its weight (the highest is {max(weights.values()):.2f}) |\n|---|---|")
    for name, added in noise.items():
        print(f"| {name} | {account_weights(earlier + added)['noisy']:.2f} |")


if __name__ == "__main__":
    main()
