# Prometheus alert rules for War. They expect each node to be scraped under the job `war`.
# `critical` is for what should wake someone, and `warning` for what can wait until morning.
# Every node reports the gauges of the whole store, so those are grouped by job, and alert once.
groups:
  - name: war
    rules:
      - alert: WarNodeDown
        expr: up{job="war"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: Read the node's log, and start it again. The other nodes take its requests.

      - alert: WarAllNodesDown
        expr: absent(up{job="war"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No node answers.
          action: Start a node. If it refuses to start, its last line says why.

      - alert: WarStoreDown
        expr: max by (job, cause) (war_store_fault == 1 and on (job, instance) war_store_up == 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Redis does not take the service's writes: {{ $labels.cause }}."
          action: Start Redis if it has stopped. Otherwise run `war doctor`, which says what to mend.

      # At the very limit, refusals come and go, and the counter keeps the alert steady.
      - alert: WarStoreFull
        expr: |
          max by (job) (war_store_fault{cause="memory_full"}) == 1
          or sum by (job) (increase(war_store_failures_total{cause="memory_full"}[2m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Redis is out of memory, and writes get 503.
          action: Run `war archive --older-than 0`, lower --feed-cap, or give Redis more memory.

      - alert: WarStoreNearlyFull
        expr: min by (job) (war_redis_memory_free_bytes / war_redis_memory_limit_bytes) < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Redis has {{ $value | humanizePercentage }} of its memory left."
          action: Lower --archive-after or --feed-cap, or give Redis more memory.

      - alert: WarStoreFailing
        expr: |
          sum by (job, cause) (increase(war_store_failures_total{cause!="memory_full"}[2m])) > 0
          unless on (job, cause) (war_store_fault == 1 and on (job, instance) war_store_up == 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Storage keeps failing, though the nodes are ready: {{ $labels.cause }}."
          action: Run `war doctor`, and look for this `cause` in the log, with what storage said.

      - alert: WarAuditFailed
        expr: |
          max by (job) (war_audit_failed_games) > 0
          or sum by (job) (increase(war_audit_failures_total[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A game's stored history does not hold.
          action: Copy Redis's folder as evidence. Then run `war doctor`, which names the games.

      - alert: WarGamesUnreadable
        expr: |
          max by (job) (war_projection_skipped_games) > 0
          or sum by (job) (increase(war_actions_total{outcome="game_damaged"}[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A game cannot be read, so it cannot be played or counted.
          action: Run `war doctor`, which names the games. Restore them, and run `war rebuild`.

      - alert: WarAuditBehind
        expr: max by (job) (war_audit_lag_seconds) > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A game has waited {{ $value | humanizeDuration }} for its audit."
          action: If war_audit_pending is not falling, add workers. Each audits with a tenth of its core.

      # A busy projection is always a little behind. One that is stuck does not move at all.
      - alert: WarProjectionStuck
        expr: |
          max by (job, projection) (
            war_projection_state{state="failing"} == 1
            or (war_projection_behind > 0 and changes(war_projection_position[5m]) == 0)
              unless on (job, projection) war_projection_state{state="building"} == 1
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The projection {{ $labels.projection }} stands still, so its answers are old."
          action: Run `war projections`, which says why. Mend that, and run `war rebuild`.

      - alert: WarProjectionBehind
        expr: |
          max by (job, projection) (war_projection_behind) > 100000
          and on (job, projection) war_projection_state{state="current"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The projection {{ $labels.projection }} is {{ $value | humanize }} events behind."
          action: If war_projection_behind is not falling, add workers, or make the projection faster.

      - alert: WarProjectionStillBuilding
        expr: max by (job, projection) (war_projection_state{state="building"}) == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "The projection {{ $labels.projection }} is still being built."
          action: Run `war rebuild`, which shows its progress and says why if it fails.

      - alert: WarClockLate
        expr: max by (job) (war_clock_lag_seconds) > 30
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Turns that ran out {{ $value | humanizeDuration }} ago have not been played."
          action: Check that Redis takes writes and that the nodes' clocks agree. If so, add workers.

      - alert: WarRequestsFailing
        expr: sum by (job) (increase(war_server_errors_total{code="internal_error"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A request has ended in 500.
          action: Find "a request failed" in the log, and report its trace as a bug.

      - alert: WarOverloaded
        expr: |
          sum by (job, code) (increase(war_server_errors_total{code=~"too_many_.*|game_busy"}[2m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests keep getting 503 {{ $labels.code }}."
          action: Add workers or nodes, unless your proxy's log shows that one client causes it.

      - alert: WarJobFailing
        expr: sum by (job, job_name) (increase(war_job_failures_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The background job {{ $labels.job_name }} keeps failing."
          action: Find the job's name in the log, which has the cause.

      # Hosted Redis may forbid INFO for good, so the memory's gauges are left out.
      - alert: WarGaugesUnread
        expr: max by (job, source, cause) (war_gauges_unread{source!="memory"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The gauges of {{ $labels.source }} cannot be read, so their alerts cannot fire."
          action: Run `war doctor`, which says what to mend.

      - alert: WarDeliveriesNeedCare
        expr: |
          max by (job, webhook) (war_webhook_needs_care + war_webhook_parked) > 0
          or max by (job, group) (war_group_parked) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.webhook }}{{ $labels.group }} is not getting all its events."
          action: Run `war doctor`, which says how to have them sent again.

      - alert: WarLogBehind
        expr: max by (job) (war_log_lag) > 100000 or max by (job) (war_log_unsigned) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: New results are not getting into the results log.
          action: Run `war doctor`, and check that the nodes can write to the archive.

      - alert: WarLogNewOrigin
        expr: max by (job) (delta(war_log_earlier_origins[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The results log has a new origin.
          action: Tell its witnesses and monitors why, and empty any cache of /v1/log/tile/.

      - alert: WarWitnessFailing
        expr: max by (job, witness) (war_log_witness_up) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.witness }} does not cosign the results log."
          action: Run `war doctor`, which says what the witness answers.

      # With no backup at all the age is +Inf. A new service has a day to take its first.
      - alert: WarBackupOld
        expr: |
          min by (job) (war_backup_age_seconds) > 26 * 3600
          and on (job) count_over_time(war_store_up[1d] offset 1d)
        labels: {severity: warning}
        annotations:
          summary: There is no backup from the last 26 hours.
          action: Run `war backup`, and find out why the scheduled one did not finish.

      - alert: WarDisputeWaiting
        expr: max by (job) (war_disputes_oldest_age_seconds) > 3 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A dispute has had no ruling for {{ $value | humanizeDuration }}."
          action: Have support list the open disputes, and rule on the oldest.

      - alert: WarVersionsDiffer
        expr: count by (job) (count by (job, version) (war_build_info)) > 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: The nodes have run different releases for six hours.
          action: Finish the upgrade, or go back, as docs/upgrading.md says.
