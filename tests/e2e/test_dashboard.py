"""The dashboard and /metrics, the latter with a real Prometheus and Alertmanager."""

import base64
import json
import socket
import subprocess
from contextlib import ExitStack

from tests.support.daemon import Daemon, write_config
from tests.support.harness import ROOT, wait_until
from tests.support.prometheus import PROMTOOL, Prometheus
from tests.support.puppet import PUPPET, driven
from tests.support.receivers import Alertmanager, Webhook, fetch

RULES = ROOT / "config/dist/examples/plateau.rules.yml"
TOKEN = "a-token-of-some-length"
NAME = 'a "<b>" \\ näme'
CYCLING = {"command": [PUPPET], "ready": "^ready", "expect": "^done", "hold": "5ms"}


def promtool(*words, **options):
    done = subprocess.run([PROMTOOL, *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_idle_connections_make_way(plateau):
    daemon = Daemon(plateau, {"sessions": [{"name": "absent", "pid-file": "absent.pid"}]})
    address = "127.0.0.1", int(daemon.url.rsplit(":", 1)[1])
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(address)) for _ in range(150)]
        assert "plateau_build_info" in fetch(f"{daemon.url}/metrics").text
        assert idle[0].recv(1) == b""


def test_the_pages_show_live_runs_and_past_nights(plateau):
    plateau(*driven("leak 65536", "--cycles", 100, "--name", "yesterday"))
    daemon = Daemon(plateau, {"sessions": [{"name": NAME, "send": "churn 1", **CYCLING},
                                           {"name": "absent", "pid-file": "absent.pid"}]})
    live = daemon.live_run(NAME)["id"]
    overview = fetch(daemon.url).text
    for text in ('href="runs/1"', f'href="runs/{live}"', "&lt;b&gt;", "Leaks", "absent.pid"):
        assert text in overview
    assert '"<b>"' not in overview and "&quot;<b>" not in overview
    assert 'data-refresh="60"' in fetch(f"{daemon.url}/runs/{live}").text
    assert 'data-refresh="0"' in fetch(f"{daemon.url}/runs/1").text
    assert json.loads(fetch(f"{daemon.url}/runs/{live}.json").text)["run"]["end"] == "running"
    assert json.loads(fetch(f"{daemon.url}/runs/1.json").text)["verdict"] == "leak"
    metrics = fetch(f"{daemon.url}/metrics")
    assert metrics.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    promtool("check", "metrics", input=metrics.text)

    for path in ("/runs/99", "/runs/1x", "/plateau.db"):
        assert fetch(daemon.url + path).status == 404
    assert fetch(daemon.url, "POST").status == 405
    assert fetch(daemon.url, headers={"Host": "elsewhere.invalid"}).status == 403
    write_config(plateau, {"db": "other.db", "listen": daemon.url.rsplit(":")[-1]})
    plateau("run", "--config", "plateau.json", "--", "cat").assert_refused("already in use")
    daemon.stop()


def test_a_token_is_asked_of_every_page(plateau):
    daemon = Daemon(plateau, {"listen-token": "env:TOKEN", "listen-host": "soak.invalid",
                              "sessions": [{"name": "a", "pid-file": "a.pid"}]}, TOKEN=TOKEN)
    basic = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for path in ("/", "/metrics", "/status.json"):
        assert fetch(daemon.url + path).status == 401
        for offer, status in ((f"Bearer {TOKEN}", 200), (basic, 200),
                              (f"Bearer {TOKEN[:-1]}x", 401)):
            headers = {"Authorization": offer, "Host": "soak.invalid:80"}
            assert fetch(daemon.url + path, headers=headers).status == status
    daemon.stop()


def test_a_leak_pages_once_through_prometheus_and_the_shipped_rules(plateau):
    daemon = Daemon(plateau, {"listen-token": TOKEN, "alert-after": "2s", "sessions": [
        {"name": NAME, "send": "leak 32768", **CYCLING},
        {"name": "sound", "send": "cache 20", **CYCLING}]})
    with Webhook() as paged:
        manager = Alertmanager(plateau, paged)
        prometheus = Prometheus(plateau, json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "500ms"},
            "rule_files": [str(RULES)],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [manager.address]}]}]},
            "scrape_configs": [{"job_name": "plateau", "authorization": {"credentials": TOKEN},
                                "static_configs": [{"targets": [daemon.url.split("/")[2]]}]}]}))
        wait_until(paged.taken, "a page")
        [held] = prometheus.query('plateau_series_bytes{session="sound",series="heap/malloc"}')
        pages = paged.taken()  # stopping resolves the alert, which is a page of its own
        daemon.stop()
    [alert] = [alert for page in pages for alert in page["alerts"]]
    assert daemon.log.count(": alert: ") == 1
    assert (alert["labels"]["alertname"], alert["labels"]["session"]) == ("PlateauGrowth", NAME)
    assert 20 * 65536 <= float(held["value"][1]) < 22 * 65536


def test_the_rules_fire_on_trouble_and_on_nothing_else(plateau):
    trouble = {
        'plateau_alert_firing{kind="limit"}': (1, 0, "PlateauLimit"),
        'plateau_alert_firing{kind="budget"}': (1, 0, "PlateauBudget"),
        'plateau_session_state{state="blocked"}': (1, 0, "PlateauSessionBlocked"),
        "plateau_last_run_exit_status{}": (3, 4, "PlateauRunFailed"),
        "plateau_last_run_end_timestamp_seconds{}": (0, 0, "PlateauRunFailed"),
        "plateau_undelivered_alerts{}": (2, 0, "PlateauAlertsUndelivered"),
        "plateau_reload_failed{}": (1, 0, "PlateauReloadRefused"),
        'up{job="plateau"}': (0, 1, "PlateauDown"),
    }
    names = {name for _, _, name in trouble.values()}
    (plateau.folder / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [{
        "interval": "1m",
        "input_series": [{"series": series, "values": f"{values[side]}+0x20"}
                         for series, values in trouble.items()],
        "promql_expr_test": [{
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "20m",
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]}],
    } for side, firing in enumerate((names, []))]}))
    promtool("check", "rules", RULES)
    promtool("test", "rules", plateau.folder / "test.yml")
