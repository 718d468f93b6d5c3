"""Alerts on their way to each kind of receiver."""

import base64
import json
import os
import signal
from pathlib import Path

import pytest

from tests.support.harness import free_port, wait_until
from tests.support.puppet import PUPPET, driven, wait_for_cycles
from tests.support.receivers import Alertmanager, MailServer, Webhook

HOSTILE_NAME = "<!channel> & @everyone *Größe*\r\nBcc: x@example.org"


def crashing(*options):
    return driven("crash 2", "--probe", "off", *options)


def test_a_leak_fires_exactly_once_at_each_receiver_though_they_fail_at_first(plateau):
    with Webhook([503, 500]) as hook, MailServer(refusals=1) as mail:
        result = plateau(*driven(
            "leak 65536", "--cycles", 300, "--hold", "3ms", "--name", "arena",
            "--alert-url", hook.url,
            "--alert-command", "test -e tried && cat >> alerts.jsonl || ! touch tried",
            "--alert-email", "qa@example.org", "--smtp-url", mail.url))
    assert result.status == 1
    [alert] = hook.taken()
    assert [request.body for request in hook.requests] == [alert] * 3
    assert (alert["kind"], alert["state"], alert["run"]) == (
        "growth", "firing", {"id": 1, "name": "arena"})
    assert alert["rate_per_hour"] > 0 and alert["suspect"] in alert["message"]
    [stored] = result.json["alerts"]
    assert (stored["series"], stored["time_s"]) == (alert["series"], pytest.approx(alert["time_s"]))
    assert json.loads((plateau.folder / "alerts.jsonl").read_text()) == alert
    [letter] = mail.mails
    assert alert["title"] in letter["Subject"]
    assert alert["message"] in letter.get_body().get_content()
    assert plateau.query("SELECT count(*) FROM outbox") == [(0,)]


def test_a_cache_that_fills_early_fires_nothing(plateau):
    with Webhook() as hook:
        result = plateau(*driven("cache 60", "--cycles", 400, "--hold", "3ms",
                                 "--alert-url", hook.url))
    assert (result.status, result.json["alerts"], hook.requests) == (0, [], [])


def test_growth_that_levels_off_is_withdrawn_from_a_real_alertmanager(plateau):
    (plateau.folder / "phases.lua").write_text("""
        function cycle(n)
          target.send(io.open("enough") and "churn 1" or "leak 65536")
          target.expect("^done")
          collectgarbage()
          sleep("3ms")
        end""")
    with Webhook() as paged:
        manager = Alertmanager(plateau, paged)
        run = plateau.start("run", "--scenario", "phases.lua", "--name", "arena", "--window", "3s",
                            "--alert-after", "0s", "--alertmanager", manager.url, "--", PUPPET)
        [alert] = wait_until(manager.alerts)
        wait_until(paged.taken)
        (plateau.folder / "enough").touch()
        wait_until(lambda: len(paged.taken()) > 1)
        run.terminate()
        plateau.finish(run)
    assert [page["status"] for page in paged.taken()] == ["firing", "resolved"]
    assert {"alertname": "PlateauGrowth", "session": "arena"}.items() <= alert["labels"].items()
    assert float(alert["annotations"]["rate_per_hour"]) > 0


def test_the_outbox_survives_a_kill_and_is_sent_once(plateau):
    with Webhook(status=503) as hook:
        doomed = plateau.start(*crashing("--alert-url", hook.url, "--alert-wait", "1h"))
        wait_until(lambda: plateau.query("SELECT 1 FROM outbox WHERE last_error = 'HTTP 503'"))
        quiet = driven("churn 1", "--cycles", 1, "--probe", "off", "--alert-url", hook.url)
        assert "left in the outbox" not in plateau(*quiet).err, "those of a live one are its own"
        doomed.kill()
        doomed.wait()
        hook.status = 200
        hook.requests.clear()
        plateau(*quiet)
        plateau(*quiet)
    assert len({alert["id"] for alert in hook.taken()}) == 1
    assert (hook.taken()[0]["kind"], hook.taken()[0]["run"]["id"]) == ("target", 1)
    assert plateau.query("SELECT count(*) FROM outbox") == [(0,)]


def test_a_dead_receiver_holds_up_neither_the_exit_nor_its_status(plateau):
    result = plateau(*crashing("--alert-url", f"http://127.0.0.1:{free_port()}/",
                               "--alert-command", "sleep 1000", "--alert-wait", "300ms"))
    assert (result.status, result.err.count("1 left in the outbox")) == (3, 2)


def test_readings_go_on_while_a_receiver_keeps_us_waiting(plateau):
    with Webhook() as hook:
        hook.may_answer.clear()
        run = plateau.start(*driven("churn 1", "--hold", "1ms", "--budget", "process/private=1",
                                    "--warn-over-budget", "--alert-url", hook.url))
        wait_until(lambda: hook.requests)
        wait_for_cycles(plateau, json.loads(plateau("status", "--format", "json").out)
                        ["runs"][0]["cycles"] + 50)
        assert "Undelivered alerts: 1" in plateau("status").out
        hook.may_answer.set()
        run.send_signal(signal.SIGINT)
        plateau.finish(run)
    assert [alert["kind"] for alert in hook.taken()] == ["budget"]


def test_readings_go_on_while_a_mail_server_keeps_us_waiting(plateau):
    with MailServer() as mail:
        mail.may_answer.clear()
        run = plateau.start(*driven("churn 1", "--hold", "1ms", "--budget", "process/private=1",
                                    "--warn-over-budget", "--alert-email", "qa@example.org",
                                    "--smtp-url", mail.url, "--alert-wait", "0s"))
        wait_until(lambda: mail.mails)
        [(cycles,)] = wait_until(lambda: plateau.query("SELECT cycles FROM runs"))
        wait_for_cycles(plateau, cycles + 1000)
        run.send_signal(signal.SIGINT)
        assert "left in the outbox" in plateau.finish(run).err
        mail.may_answer.set()
    assert len(mail.mails) == 1


def test_throttling_is_obeyed_and_a_refusal_is_final(plateau):
    with Webhook([429]) as throttled, Webhook(status=400) as refusing:
        result = plateau(*crashing("--alert-slack", throttled.url, "--alert-url", refusing.url))
    first, second = throttled.requests
    assert second.time_s - first.time_s > 1.9
    assert len(refusing.requests) == 1 and "webhook: gave up" in result.err


def test_a_name_stays_text_in_chats_and_mail(plateau):
    with Webhook() as slack, Webhook() as discord, MailServer() as mail:
        plateau(*crashing("--name", HOSTILE_NAME + "é" * 3000, "--alert-slack", slack.url,
                          "--alert-discord", discord.url + "/hook", "--smtp-url", mail.url,
                          "--alert-email", "qa@example.org"))
    assert slack.taken()[0]["text"].startswith("&lt;!channel&gt; &amp; @everyone")
    [post] = discord.requests
    assert (post.path, post.body["allowed_mentions"]) == ("/hook?wait=true", {"parse": []})
    assert r"\*Größe\*" in post.body["content"] and len(post.body["content"]) <= 2000
    [letter] = mail.mails
    assert "*Größe*" in letter["Subject"] and "Bcc" not in letter and not letter.defects


def test_secrets_reach_their_receivers_and_nothing_else(plateau, tmp_path_factory):
    header = tmp_path_factory.mktemp("secrets") / "header"
    header.write_bytes(b"\xef\xbb\xbfAuthorization: Bearer hush-header\r\n")
    with Webhook([500]) as hook, MailServer() as mail:
        plateau.env.update(HOOK=f"{hook.url}/hush-path", PASSWORD="hush-password")
        result = plateau(
            "run", "--alert-url", "env:HOOK", "--alert-header", f"file:{header}",
            f"--alert-slack=http://user:hush-user@127.0.0.1:{free_port()}/hush-slack",
            "--alert-command", "env; : hush-command", "--alert-email", "qa@example.org",
            "--smtp-url", mail.url, "--smtp-user", "qa", "--smtp-password", "env:PASSWORD",
            "--listen", 0, "--listen-token", "hush-token-of-some-length", "--alert-wait", "3s",
            "--", "sh", "-c", "env; kill -SEGV $$")
    assert result.status == 3
    assert (hook.requests[0].path, hook.requests[0].headers["Authorization"]) == (
        "/hush-path", "Bearer hush-header")
    assert base64.b64decode(mail.logins[0]).endswith(b"\0qa\0hush-password")
    files = [path for path in plateau.folder.rglob("*") if path.is_file()]
    assert {".db", ".html", ".log"} <= {path.suffix for path in files}
    for text in (result.out.encode(), result.err.encode(), *map(Path.read_bytes, files)):
        assert b"hush-" not in text


def test_one_command_tests_every_receiver(plateau):
    with Webhook() as good, Webhook(status=404) as bad:
        result = plateau("test-alert", "--alert-url", good.url, "--alert-discord", bad.url)
    assert (result.status, result.out) == (2, "webhook: delivered\n")
    assert "Discord: not delivered: HTTP 404" in result.err
    assert len(good.taken("test")) == 1 and not os.listdir(plateau.folder)
    assert plateau("test-alert", "--alert-command", "cat >/dev/null").status == 0


@pytest.mark.parametrize("service, answer, cause", [
    ("slack", b"channel_is_archived", ": channel_is_archived"),
    ("discord", b'{"message": "Unknown Webhook", "code": 10015}', ": Unknown Webhook (code 10015)"),
    ("slack", b"no route to /hush-hush", ""),
    ("slack", b"<html>Gone</html>", ""),
])
def test_a_refusal_shows_the_services_own_cause(plateau, service, answer, cause):
    with Webhook(status=410, answer=answer) as hook:
        result = plateau("test-alert", f"--alert-{service}", f"{hook.url}/hush-hush")
    assert result.err.endswith(f"HTTP 410{cause}\n")


@pytest.mark.parametrize("version", ["", "/v6"])
def test_discord_is_called_as_it_asks(plateau, version):
    with Webhook() as hook:
        plateau("test-alert", "--alert-discord", f"{hook.url}/api{version}/webhooks/1/a?thread=2")
    [post] = hook.requests
    assert post.path == "/api/v10/webhooks/1/a?thread=2&wait=true"
    assert post.headers["User-Agent"].startswith("DiscordBot (")


@pytest.mark.parametrize("words, cause", [
    ([], "no receiver"),
    (["--alert-url", "file:missing"], "missing"),
    (["--alert-url", "env:PLATEAU_UNSET"], "PLATEAU_UNSET is not set"),
    (["--alert-url", "hooks.invalid/hush"], "not a URL"),
    (["--alert-email", "qa@example.org"], "--smtp-url"),
    (["--alert-email", "a@example.org, b@example.org"], "not one bare address"),
])
def test_a_bad_receiver_is_refused(plateau, words, cause):
    result = plateau("test-alert", *words)
    result.assert_refused(cause)
    assert "hush" not in result.err
