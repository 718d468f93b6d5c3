# Prometheus alert rules for plateau's /metrics, scraped as the job "plateau".
# plateau has already waited for growth to last, so its own alerts need no `for`.
groups:
  - name: plateau
    rules:
      - alert: PlateauGrowth
        expr: plateau_alert_firing{kind="growth"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.session }} on {{ $labels.instance }} grows without levelling off"
      - alert: PlateauLimit
        expr: plateau_alert_firing{kind="limit"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.session }} on {{ $labels.instance }} will soon reach a limit"
      - alert: PlateauBudget
        expr: plateau_alert_firing{kind="budget"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.session }} on {{ $labels.instance }} is over its budget"
      - alert: PlateauRunFailed
        expr: >-
          (plateau_last_run_exit_status > 0 < 4)
          and (time() - plateau_last_run_end_timestamp_seconds < 12 * 3600)
        labels: {severity: warning}
        annotations:
          summary: >-
            The last run of {{ $labels.session }} on {{ $labels.instance }} gave status {{ $value }}
            (1 leak or over budget, 2 error, 3 the target failed)
      - alert: PlateauSessionBlocked
        expr: plateau_session_state{state="blocked"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.session }} on {{ $labels.instance }} is due, but not running"
      - alert: PlateauAlertsUndelivered
        expr: plateau_undelivered_alerts > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "plateau on {{ $labels.instance }} cannot reach a receiver"
      - alert: PlateauReloadRefused
        expr: plateau_reload_failed == 1
        labels: {severity: warning}
        annotations:
          summary: "plateau on {{ $labels.instance }} has a bad config, and would not start again"
      - alert: PlateauDown
        expr: up{job="plateau"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "plateau on {{ $labels.instance }} does not answer"
