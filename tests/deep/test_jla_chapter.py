import pandas as pd
from PIL import Image

from facelib.publish import notebooks


def test_the_chapter_trains_on_a_users_csv_and_draws_its_curves(orl, tmp_path, no_data):
    lines = ["path,label,age"]
    for row in (10 * person + shot for person in range(13) for shot in range(3)):
        Image.fromarray(orl.images[row]).save(tmp_path / f"{row}.png")
        lines.append(f"{row}.png,{orl.labels[row]},{20 + row % 10}")
    (file := tmp_path / "family.csv").write_text("\n".join(lines))
    out, name = tmp_path / "out", "joint_learning"
    notebooks.execute(
        name, notebooks.read(name), out, profile="smoke", train_data=str(file), image_size="20,16", n_jobs=1
    )

    assert all(Image.open(out / f"figure-{n}.png").width > 500 for n in (1, 2, 3))
    people, table, claims = (pd.read_csv(out / f"{stem}.csv") for stem in ("trials/people", "table-1", "claims"))
    assert people[["train_people", "gallery_people"]].values.tolist() == [[10, 3]]
    assert set(table.dataset) == {"family"}
    assert table.set_index("method").rank1["raw pixels"] > 0.5
    assert (claims.id.nunique(), set(claims.verdict)) == (9, {"not tested"})
