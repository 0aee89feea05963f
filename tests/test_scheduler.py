"""Durable jobs, and search by meaning, which is the first work that needs them."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from hardwon.actors.scheduler import plans

from .lab import children, eventually, ids
from .ollama import running

NOTE = "Amounts are integer minor units; money is never a float."
PARAPHRASE = "can currency values be held in a double?"


def test_failures_back_off_up_to_an_hour():
    job, waits = plans.new_index_job(1, now=0), []
    for _ in range(13):
        now = plans.starts_at(job)
        job = plans.failed(plans.leased(job, now), "down")
        waits.append(plans.starts_at(job) - now)
    assert waits == [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 3600, 3600]


def test_a_job_that_was_cut_off_waits_for_its_lease_and_projects_take_turns():
    assert plans.starts_at(plans.leased(plans.new_index_job(1, 0), 100)) == 100 + plans.LEASE_S
    jobs, order = {project: plans.new_index_job(project, 0) for project in (1, 2, 3)}, []
    for now in range(10, 16):
        order.append((job := plans.next_job(list(jobs.values()))).project)
        jobs[job.project] = plans.to_be_continued(job, plans.ITS_TURN, now)
    assert order == [1, 2, 3, 1, 2, 3]


def count(shop, what):
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db:
        return db.execute(f"SELECT count({what}").fetchone()[0]


def test_an_import_makes_one_job_which_outlives_a_kill_and_joins_the_indexs_pieces(shop):
    shop.load(*({"key": n, "text": f"Note {n}."} for n in range(3000)))
    os.kill(shop.status().pid, signal.SIGKILL)
    assert len(shop.cli("jobs")["jobs"]) <= 1
    eventually(lambda: not shop.cli("jobs")["jobs"], limit_s=60)
    assert count(shop, "DISTINCT segid) FROM search_idx") <= 4 and len(shop.search("2999")) == 1


@pytest.fixture
def ollama(shop):
    with running() as server:
        shop.lab.configure(f"# mine\nollama_port = {server.server_port}\n")
        shop.cli("semantic", "on", "--ollama", "scripted")
        yield server


def test_meaning_is_fused_obeys_the_gate_and_falls_back_when_it_is_slow(shop, ollama):
    note = shop.cli("remember", f"{NOTE} Since 2.1.")["id"]
    assert ids(eventually(lambda: shop.chat().prompt(PARAPHRASE))) == [note]
    assert shop.cli("search", "currency", "--tier", "knowledge")["results"][0]["id"] == note
    assert shop.chat().prompt("currency values in 1.9") == "", "the version differs"
    ollama.may_answer.clear()
    assert shop.chat().prompt(PARAPHRASE) == ""
    assert ids(shop.chat().prompt("why are amounts in minor units?")) == [note]


def test_a_job_says_why_it_waits_and_can_be_cancelled_and_run(shop, ollama):
    def reasons():
        return " ".join(job["reason"] for job in shop.cli("jobs")["jobs"])

    eventually(lambda: not reasons())
    ollama.status = 500
    shop.cli("remember", NOTE)
    eventually(lambda: "Ollama does not answer" in reasons())
    assert shop.cli("jobs", "cancel") == {"jobs": []}
    ollama.status = 200
    shop.cli("jobs", "run")
    eventually(lambda: count(shop, "*) FROM vectors") == 1)


def test_a_running_job_holds_off_the_idle_exit_and_delays_no_hook(shop, ollama):
    eventually(lambda: not shop.cli("jobs")["jobs"])
    shop.lab.stop()
    with (shop.lab.data / "config.toml").open("a") as config:
        config.write("idle_exit_s = 0.5\n")
    ollama.may_answer.clear()  # So that the job cannot be done before the hook comes.
    shop.load(*({"key": n, "text": f"Note {n}."} for n in range(100)))
    assert shop.chat().passes("make") == "" and shop.lab.spooled() == []
    ollama.may_answer.set()
    eventually(lambda: count(shop, "*) FROM vectors") == 100)


@pytest.mark.skipif(
    not os.environ.get("HARDWON_TEST_MODEL"), reason="downloads a model: set HARDWON_TEST_MODEL=1"
)
def test_the_real_model_finds_a_paraphrase(shop):
    note = shop.cli("remember", "The dog chased a ball across the garden.")["id"]
    assert shop.search("puppy playing fetch outdoors") == []
    shop.switch_on_semantic()
    assert eventually(lambda: shop.search("puppy playing fetch outdoors"))[0]["id"] == note


def test_an_encoder_that_is_killed_at_work_is_restarted_and_embeds_each_memory_once(shop, ollama):
    with shop.tail() as feed:
        (encoder,) = eventually(lambda: children(shop.status().pid))
        ollama.may_answer.clear()
        note = shop.load({"key": "a", "text": NOTE}, {"key": "b", "text": "Other."})["a"]
        eventually(lambda: [job for job in shop.cli("jobs")["jobs"] if job["reason"] == "running"])
        os.kill(encoder, signal.SIGKILL)
        assert ids(shop.chat().prompt("why are amounts in minor units?")) == [note]
        ollama.may_answer.set()
        eventually(lambda: [item for item in feed() if item.get("actor") == "encoder"])
    eventually(lambda: count(shop, "*) FROM vectors") == 3)  # The prompt is a memory too.
    eventually(lambda: note in shop.chat().prompt(PARAPHRASE))  # A hook waits little for meaning.
