# Prometheus rules for `profdb serve --watch`. List this file under rule_files, and scrape /metrics.
groups:
  - name: profdb
    rules:
      # Servers that share a database make one alert between them, and a restart does not end it.
      - alert: ProfdbRegression
        expr: max by (service, type, kind, name) (last_over_time(profdb_regression_cost_percent[5m]))
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.service }} costs {{ printf "%.1f" $value }}% more {{ $labels.type }}'
          description: >-
            {{ or $labels.name "Everything" }} rose ({{ $labels.kind }}).
            The first page of profdb has the diff.

      - alert: ProfdbWatchFailing
        expr: increase(profdb_watch_failures_total[10m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: profdb cannot look for regressions; its log says why

      - alert: ProfdbWebhookFailing
        expr: profdb_webhook_waiting > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Webhook {{ $labels.webhook }} of profdb is not accepting findings
