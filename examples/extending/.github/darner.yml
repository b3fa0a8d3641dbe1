# One hook, one gate and one MCP server. Copy this `.github` folder into a repository, and commit it.
hooks:
  # Refuse an edit to generated code, and say what to edit instead.
  - name: generated
    before_tool: [edit, delete_file, move_file]
    command: python3 .github/darner/generated.py {files}

  # Stop before any edit if the plan reaches into the database's migrations.
  - name: migrations
    after_stage: plan
    command: python3 .github/darner/migrations.py

own_gates:
  - name: no-print
    paths: ["*.py", "!tests/**"]
    command: python3 .github/darner/no_print.py {files}
    added_lines_only: true

mcp_servers:
  # Gives the planner and the coder the tool `database__describe_table`.
  - name: database
    command: python3 .github/darner/database.py
    tier: read
