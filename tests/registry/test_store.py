"""The project's own database, as Windows and long-running processes need it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from pedcast import UserError
from pedcast.registry.polling import resolve_version
from pedcast.registry.store import open_store
from pedcast.utils.files import write_text


def open_databases(folder):
    return [
        file.path for file in psutil.Process().open_files() if file.path.startswith(str(folder)) and ".db" in file.path
    ]


def test_the_database_is_closed_when_it_is_renamed_and_after_each_use(tmp_path, monkeypatch):
    """Windows refuses to rename an open file."""
    monkeypatch.chdir(tmp_path)
    open_at_rename, replace = [], os.replace
    monkeypatch.setattr(
        os, "replace", lambda *paths: (open_at_rename.append(open_databases(tmp_path)), replace(*paths))
    )
    with open_store() as store:
        store.client.create_registered_model("plaza-all")
        store.experiment("plaza")
        assert open_databases(tmp_path)
    assert open_at_rename == [[]] and not open_databases(tmp_path)


@pytest.mark.parametrize("before", [None, "mlruns/mlflow.db"], ids=["nothing", "a Windows checkout's text file"])
def test_any_command_links_the_database_for_the_bare_mlflow_command(workdir, cli, before):
    if before:
        Path("mlflow.db").write_text(before)
    assert cli("runs")[0] == 0
    assert Path("mlflow.db").samefile("mlruns/mlflow.db")


def test_another_database_of_that_name_is_left_alone(workdir, cli):
    Path("mlflow.db").write_text("somebody's runs.")
    assert cli("runs")[0] == 0
    assert Path("mlflow.db").read_text() == "somebody's runs."


def test_the_store_works_where_links_are_not_allowed(workdir, cli, monkeypatch):
    def refuse(*_, **__):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    Path("mlflow.db").write_text("mlruns/mlflow.db")
    assert cli("runs")[0] == 0
    assert not Path("mlflow.db").exists()


def test_polling_follows_an_alias_while_another_command_holds_the_store(workdir):
    with open_store() as store:
        store.client.create_registered_model("plaza-all")
        for number in (1, 2):
            store.client.create_model_version("plaza-all", str(workdir))
            store.client.set_registered_model_alias("plaza-all", "champion", number)
            assert resolve_version("models:/plaza-all@champion").reference == f"models:/plaza-all/{number}"
    with FileLock("mlruns/.lock"):
        assert resolve_version("models:/plaza-all/2") == resolve_version("models:/plaza-all@champion")
        with pytest.raises(UserError, match="no version or alias 'best'"):
            resolve_version("models:/plaza-all@best")
    with closing(sqlite3.connect("mlruns/mlflow.db")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UserError, match="Try again"):
            resolve_version("models:/plaza-all@champion")


def test_a_file_and_a_version_s_files_reach_the_disk_before_they_are_named(workdir, register, monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: (synced.append(os.fstat(descriptor).st_ino), fsync(descriptor)))
    write_text(workdir / "report.md", "text")
    assert synced == [(workdir / "report.md").stat().st_ino, workdir.stat().st_ino]
    with open_store() as store:
        register(store, "short")
    (stored,) = (path.parent for path in workdir.rglob("MLmodel"))
    assert {path.stat().st_ino for path in stored.rglob("*")} <= set(synced)
