"""Search by meaning, with the real model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hotcold import InputError
from hotcold.cold import onnx_model, semantic
from hotcold.cold.encoder import Encoder
from hotcold.notes import editing
from tests.support import ids_in, on_postgres

MODEL = "Xenova/all-MiniLM-L6-v2"
NOTES = (
    "FastAPI with async endpoints for all APIs",
    "Prices are stored in cents",
    "The office plants are watered on Mondays",
    "Squash commits before merging",
    "PostgreSQL 16 is the primary database",
    "Use Tailwind for styling",
)


@pytest.fixture(autouse=True)
def model(world, monkeypatch):
    monkeypatch.setenv("HOTCOLD_SEMANTIC", "on")
    try:
        semantic.encoder(world.ws(), download=True)
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def test_meaning_finds_what_words_cannot_without_a_reindex(world):
    with world.client(stdio=True) as call:
        for note in NOTES:
            call("remember", content=note)
        assert ids_in(call("recall", query="what framework for backend"))[0] == 1
        assert "No relevant" in call("recall", query="who won the football match")
    assert world.json("recall", "what framework for backend", env={"HOTCOLD_SEMANTIC": "off"}) == []


def test_remember_names_a_note_that_shares_only_its_meaning(world):
    world.load(*NOTES)
    with world.client() as call:
        assert ids_in(call("remember", content="Our main datastore is now MySQL")) == [5]


def test_edits_filters_and_long_texts(world):
    world.load(
        *NOTES,
        {
            "content": "Filler about gardening. " * 150 + "Our dog sleeps on the sofa. " * 60,
            "tags": "pets",
        },
    )
    assert world.json("reindex")["embedded"] == 7 and semantic.pending(world.ws()) == 0
    assert world.find("puppy napping on a couch")[0] == 7
    assert world.find("money units", "exploratory", tags="pets") == [7]
    assert world.find("money units")[0] == 2
    editing.update(world.ws(), 2, content="The train leaves from platform nine")
    assert world.find("railway departure")[0] == 2 and 2 not in world.find("money units")


def test_vectors_are_kept_for_each_model_and_a_folder_can_be_one(world, tmp_path):
    world.load(*NOTES)
    world.cli("reindex")
    for path in onnx_model.find(MODEL):
        shutil.copy(path, tmp_path)
    world.configure(f"semantic_model = '{tmp_path}'")
    assert world.find("what framework for backend")[0] == 1
    counts = world.home.store.db.column("SELECT count(*) FROM embeddings GROUP BY model")
    assert counts == [len(NOTES)] * 2


def test_without_the_model_recall_works_and_doctor_says_why(world, tmp_path):
    world.load(*NOTES)
    env = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    assert "[m2]" in world.spawn("recall", "prices", env=env)
    assert f"{MODEL} is not on this machine" in world.spawn("doctor", env=env)
    assert "could not be downloaded" in world.spawn("reindex", env=env)


def test_a_script_the_model_does_not_know_is_left_to_words(world):
    world.load("部署之前先备份数据库", "今天天气很好")
    assert world.find("备份") == [1] and world.find("猫喜欢鱼") == []


def test_a_script_that_the_model_knows_has_a_vector_however_short_the_text(tmp_path):
    files = onnx_model.find(MODEL)
    described = json.loads(Path(files.tokenizer).read_text(encoding="utf-8"))
    vocabulary = described["model"]["vocab"]
    # The same weights, with 3,000 English words giving their places to Chinese characters.
    new = (char for char in map(chr, range(0x4E00, 0x9FFF)) if char not in vocabulary)
    for word, char in zip(list(vocabulary)[-6000:-3000], new, strict=False):
        vocabulary[char] = vocabulary.pop(word)
    (tmp_path / "tokenizer.json").write_text(json.dumps(described))
    english = Encoder(files)
    bilingual = Encoder(files._replace(tokenizer=str(tmp_path / "tokenizer.json")))
    for text in ("库", "端口", "支付失败"):
        assert english.query(text) is None and bilingual.query(text) is not None
    assert bilingual.query("배포") is None and english.query("été") is not None


@on_postgres
@pytest.mark.parametrize("pgvector", [False, True])
@pytest.mark.pgvector
def test_in_postgres_with_pgvector_installed_later_or_not_at_all(
    world, postgres, pgvector, monkeypatch
):
    world.load(*NOTES, {"content": "Our dog sleeps on the sofa", "tags": "pets"})
    assert world.find("what framework for backend")[0] == 1
    if not pgvector:
        return
    with postgres.connect() as connection:
        if not connection.execute(
            "SELECT FROM pg_available_extensions WHERE name = 'vector'"
        ).rowcount:
            pytest.skip("this PostgreSQL has no pgvector")
        connection.execute("CREATE EXTENSION vector SCHEMA hotcold")
    assert sum(semantic.embed_pending(world.ws())) == 7
    monkeypatch.delattr("hotcold.cold.vectors.VectorIndex.compare")
    for compared_in_full in (100, 0):
        monkeypatch.setattr("hotcold.store.postgres.embeddings._COMPARED_IN_FULL", compared_in_full)
        assert world.find("what framework for backend")[0] == 1
        assert world.find("money units", "exploratory", tags="pets") == [7]
    editing.update(world.ws(), 2, content="The train leaves from platform nine")
    assert world.find("railway departure")[0] == 2 and 2 not in world.find("money units")


def test_it_says_when_no_word_matched(world):
    world.load(*NOTES)
    with world.client() as call:
        assert "No word of the query matched" in call("recall", query="what framework for backend")
        assert "No word" not in call("recall", query="async endpoints")
        nonsense = call("recall", query="xyzzy")
        assert not ids_in(nonsense) or "No word of the query matched" in nonsense


def test_the_models_runtime_keeps_no_telemetry(tmp_path):
    files, home = onnx_model.find(MODEL), tmp_path / "elsewhere"
    home.mkdir()
    script = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None)\n"
        "from hotcold.cold import encoder, onnx_model\n"
        "encoder.Encoder(onnx_model.ModelFiles(*sys.argv[1:])).query('backend')"
    )
    env = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home), "CI": ""}
    subprocess.run([sys.executable, "-c", script, *files], env=env, check=True)
    assert list(home.rglob("*")) == []
