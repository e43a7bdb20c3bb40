# The rival of bench/alerts.ts: the best rules that we could write for the same data and limits.
# It assumes an exporter for CloudWatch's metrics, and another for the task states that DescribeReplicationTasks gives.
# Alerts are for an instance, not a task, so that a task which joins an incident sends nothing new.
groups:
  - name: dms
    interval: 1m
    rules:
      # Resumed lately, and due to be rid of its backlog within an hour.
      - record: dms:catching_up
        expr: |
          dms_target_lag_seconds / -deriv(dms_target_lag_seconds[4m]) <= 3600
            and deriv(dms_target_lag_seconds[4m]) < 0
            and min_over_time(dms_running[2h]) == 0

      - record: dms:task_lag_seconds
        expr: dms_target_lag_seconds and dms_running == 1 unless max_over_time(dms:catching_up[2m])

      # Three datapoints of one task. With `for` on the instance, tasks that resume in turn would add up to an alert.
      - record: dms:lag_seconds
        expr: |
          max by (instance) (min_over_time(dms:task_lag_seconds[150s]) and count_over_time(dms:task_lag_seconds[150s]) == 3)

      - alert: LagHigh
        expr: dms:lag_seconds >= 300
        keep_firing_for: 30m
        labels: { severity: warning }

      # It stays critical until the warning ends too, or the warning would be sent again on the way down.
      - alert: LagCritical
        expr: |
          dms:lag_seconds >= 900
            or dms:lag_seconds >= 300 and on (instance) ALERTS{alertname="LagCritical", alertstate="firing"}
        keep_firing_for: 30m
        labels: { severity: critical }

      - alert: TaskFailed
        expr: max by (instance) (dms_failed) == 1
        keep_firing_for: 30m
        labels: { severity: critical }

      # DMS gives the same stop reason whoever asks for the stop.
      - alert: TaskStopped
        expr: min by (instance) (dms_running + dms_failed) == 0
        labels: { severity: warning }

      - alert: MetricsMissing
        expr: |
          max by (instance) (min_over_time(dms_running[10m]) == 1 unless present_over_time(dms_target_lag_seconds[5m]))
        labels: { severity: warning }

      - alert: DiskFull
        expr: dms_free_disk_share <= 0.1
        keep_firing_for: 1h
        labels: { severity: critical }
