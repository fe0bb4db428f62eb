import pandas as pd
from PIL import Image

from facelib.publish import notebooks
from facelib.publish.results import Chapter, Run


def test_the_chapter_is_whole_on_a_users_csv(orl, tmp_path, no_data):
    lines = ["path,label,age"]
    for row in (10 * person + shot for person in range(22) for shot in range(4)):
        Image.fromarray(orl.images[row]).save(tmp_path / f"{row}.png")
        lines.append(f"{row}.png,{orl.labels[row]},{(4, 9, 20, 33)[row % 10]}")
    (file := tmp_path / "family.csv").write_text("\n".join(lines))
    out, name = tmp_path / "out", "age_mask"
    notebooks.execute(name, notebooks.read(name), out, profile="smoke", train_data=str(file), n_jobs=1)

    claims, table = (pd.read_csv(out / f"{stem}.csv") for stem in ("claims", "table-2"))
    assert (claims.id.nunique(), set(claims.verdict)) == (13, {"not tested"})
    assert table[table.dataset == "family"].set_index("method").rank1["trunk"] > 0.5
    exhibits = set(Run(out).exhibits)
    assert set(Chapter(name, "", Run(out)).paper["items"]) - exhibits == {"table-4"}  # which needs pairs of adults
    assert {"age-gap", "probe", "mask", "control"} < exhibits
