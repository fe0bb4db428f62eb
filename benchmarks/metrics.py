"""Ranking and verification, on made embeddings of 512 features, from FG-NET's size."""

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve, top_k_accuracy_score

from benchmarks.data import close
from benchmarks.harness import Job, Peer, floor
from facelib import metrics


def nearest(probes, gallery, k):
    """The k nearest by the cosine, from faiss's exact index."""
    import faiss

    index, probes, gallery = faiss.IndexFlatIP(gallery.shape[1]), probes.copy(), gallery.copy()
    faiss.normalize_L2(probes)
    faiss.normalize_L2(gallery)
    index.add(gallery)
    return index.search(probes, k)[1]


def ranking(rng, n):
    gallery, labels = rng.standard_normal((10 * n, 512), np.float32), np.arange(10 * n)
    probes, own = gallery[::10] + 6 * rng.standard_normal((n, 512), np.float32), labels[::10]

    def same_top_ten(ranks, found):
        return np.mean(((ranks[:, None] == np.arange(1, 11)) == (found == own[:, None])).all(1)) > 0.999

    peers = [
        Peer("faiss, the ten nearest", lambda: nearest(probes, gallery, 10), same_top_ten, goal=1),
        floor(lambda: probes[:1000] @ gallery[:10_000].T, (n / 1000) ** 2),
    ]
    size = f"{n:,} probes among {10 * n:,}"
    yield Job("embedding_ranks", size, lambda: metrics.embedding_ranks(probes, gallery, own, labels), peers)

    people = rng.integers(n // 12, size=n)
    x = gallery[people] + 3 * rng.standard_normal((n, 512), np.float32)

    def same_first(ours, found):
        return np.mean((ours.ranks == 1) == (people[found[:, 1]] == people)[ours.probes]) > 0.999

    peers = [
        Peer("faiss, the nearest", lambda: nearest(x, x, 2), same_first, goal=1),
        floor(lambda: x[:500] @ x.T, n / 500),
    ]
    yield Job("leave_one_out_ranks", f"{n:,} images", lambda: metrics.leave_one_out_ranks(x, people), peers)

    scores, own = rng.random((n, 1000)), rng.integers(1000, size=n)
    peer = Peer(
        "scikit-learn, one rank",
        lambda: top_k_accuracy_score(own, scores, k=10, labels=labels[:1000]),
        lambda curve, rate: close(curve[9], rate),
    )
    yield Job("cmc", f"{n:,} probes among 1,000", lambda: metrics.cmc(scores, own, labels[:1000]), [peer])


def verification(rng, n):
    same = rng.random(n) < 0.02
    scores, size = rng.normal(2.0 * same), f"{n:,} pairs"

    def curve():
        return roc_curve(same, scores, drop_intermediate=False)[:2]

    def eer():
        far, tar = curve()
        return far[np.argmin(np.abs(far + tar - 1))]

    yield Job("roc", size, lambda: metrics.roc(scores, same)[:2], [Peer("scikit-learn", curve, close)])
    area = Peer("scikit-learn", lambda: roc_auc_score(same, scores), close)
    yield Job("roc_area", size, lambda: metrics.roc_area(scores, same), [area])
    crossing = Peer("scikit-learn's curve", eer, lambda ours, theirs: abs(ours - theirs) < 1e-4)
    yield Job("eer", size, lambda: metrics.eer(scores, same), [crossing])
    yield Job("tar_at_far", size, lambda: metrics.tar_at_far(scores, same, 0.01))
    few = n * 12 // 1000
    yield Job("ten_fold", f"{few:,} pairs", lambda: metrics.ten_fold(scores[:few], same[:few]))


def jobs(scale):
    rng = np.random.default_rng(0)
    yield from ranking(rng, 1000 * scale)
    yield from verification(rng, 500_000 * scale)
