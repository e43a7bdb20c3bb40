# Copy this to dmsbot.yml. Only `channel` and `tasks` are required.
migrations:
  orders:
    channel: C0123456789
    tasks: ["orders-*"]
    operators: [U0AAAAAAA, U0BBBBBBB] # Slack users or user groups; none = read-only
    logRetention: 120h # how long the source keeps its change log
