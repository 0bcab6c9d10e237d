import pytest

from models.errors import UserError
from models.versions import BY_RETRAINING, SHIPPED, SHIPPED_FOLDER, Versions


@pytest.fixture
def versions(tmp_path):
    return Versions(tmp_path / "home")


def add(versions, **details):
    return versions.add("frontpage", lambda path: path.write_bytes(b"weights"), {"auc": 0.7}, **details)


def test_the_shipped_model_serves_until_another_is_promoted(versions, tmp_path):
    version = add(versions)
    assert versions.serving("frontpage") == SHIPPED_FOLDER / "frontpage.safetensors"
    versions.promote("frontpage", version.number)
    assert Versions(tmp_path / "home").current("frontpage") == version
    assert version.figures == {"auc": 0.7}


def test_rollbacks_retrace_the_promotions(versions):
    first, second = add(versions), add(versions)
    for number in (second.number, first.number, first.number):
        versions.promote("frontpage", number)
    assert [versions.roll_back("frontpage").number for _ in range(2)] == [second.number, SHIPPED]
    with pytest.raises(UserError, match="nothing to roll back"):
        versions.roll_back("frontpage")


def test_an_interrupted_save_leaves_no_version(versions):
    def interrupted(path):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        versions.add("frontpage", interrupted, {})
    assert [version.number for version in versions.all("frontpage")] == [SHIPPED]
    assert add(versions).path.read_bytes() == b"weights"


def test_a_promotion_yields_to_one_made_meanwhile(versions):
    operators, automatic = add(versions), add(versions)
    versions.promote("frontpage", operators.number)
    assert not versions.promote("frontpage", automatic.number, instead_of=SHIPPED)
    assert versions.current("frontpage") == operators


def test_pruning_spares_the_operators_versions_and_the_serving_one(versions):
    own = add(versions)
    serving, stale, newest = (add(versions, origin=BY_RETRAINING) for _ in range(3))
    versions.promote("frontpage", stale.number)
    versions.promote("frontpage", serving.number)
    versions.prune("frontpage", keep=1)
    assert versions.all("frontpage")[1:] == [own, serving, newest]
    assert not stale.path.exists()
    assert versions.roll_back("frontpage").number == SHIPPED


def test_a_missing_version_or_a_damaged_ledger_is_named(versions):
    version = add(versions)
    with pytest.raises(UserError, match="no version 9"):
        versions.promote("frontpage", 9)
    version.path.unlink()
    with pytest.raises(UserError, match="is gone"):
        versions.promote("frontpage", version.number)
    version.path.with_name("versions.json").write_text('{"vers')
    with pytest.raises(UserError, match=r"versions\.json cannot be read"):
        versions.serving("frontpage")
