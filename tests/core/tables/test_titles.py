import pytest

from core.tables.titles import read_titles
from models.errors import UserError
from models.titles.words import Title


@pytest.fixture
def kernels(tmp_path):
    path = tmp_path / "Kernels.csv"
    path.write_text("Id,CurrentKernelVersionId,TotalVotes\n1,11,5\n2,21.0,90\n3,,70\n4,41,0\n")
    return path


@pytest.fixture
def versions(tmp_path):
    path = tmp_path / "KernelVersions.csv"
    path.write_text("Id,ScriptId,Title,TotalVotes\n10,1,Old name,4\n11,1,New name,1\n21,2,Famous,3\n41,4,Unread,0\n")
    return path


def test_meta_kaggle_gives_current_titles_with_the_notebooks_votes(kernels, versions, tmp_path):
    for paths in ([kernels, versions], [versions, kernels], [kernels], [tmp_path]):
        assert read_titles(paths, 2) == [Title("Famous", 90), Title("New name", 5)]


def test_kernels_alone_names_the_missing_file(kernels):
    with pytest.raises(UserError, match=r"KernelVersions\.csv"):
        read_titles([kernels], 10)


def test_any_table_with_titles(tmp_path):
    (tmp_path / "a.csv").write_text("title,votes\nUnrated,NaN\nLiked,3\n,8\n")
    (tmp_path / "b.csv").write_text("Headline\nPlain\n")
    assert read_titles([tmp_path / "a.csv", tmp_path / "b.csv"], 9) == [
        Title("Liked", 3),
        Title("Unrated"),
        Title("Plain"),
    ]
