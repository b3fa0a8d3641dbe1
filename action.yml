# Written by `python -m agent.action.manifest > action.yml`. Change the source, not this file.
name: Darner
description: Turns an issue or a red CI run into a draft pull request that carries its own proof.
branding:
  icon: check-circle
  color: green
inputs:
  anthropic_api_key:
    description: The model's key, from a secret. The modes `publish`, `route` and `verify` need none.
  github_token:
    description: The token for GitHub. With an App's token, the pull request starts your workflows without approval.
    default: ${{ github.token }}
  task:
    description: What to do, in words. With it Darner works in any workflow; without it, it answers the event.
  mode:
    description: '`full` solves and publishes; `solve` and `publish` do that in separate jobs; `plan`, `part` and `combine` spread one run over a matrix; `verify` checks a pull request; `route` says whether the event asks for work, and at which commit; `doctor` checks the set-up.'
    default: full
  part:
    description: 'In the mode `part`, which one to do: an item of the `parts` output of the mode `plan`.'
  issue:
    description: The number of a labelled issue to work on, for a workflow that works through a backlog.
  pull_request:
    description: 'On a push, the number of the conflicting pull request to update: an item of the `numbers` output of `route`.'
  result_folder:
    description: Where the result is written or read. The default is the folder `darner` in the runner's temporary folder.
  runner_temp:
    description: Leave this as it is. It tells the container where the runner's temporary folder is, for paths in outputs.
    default: host:${{ runner.temp }}
  allow_untested:
    description: Whether the planner may choose the kind `untested`, for a change that no test can reasonably show. The label `agent:untested` and `--kind untested` allow it for one task.
  allowed_bots:
    description: Bots that may start a run, such as `triage-app[bot]`. People need write access; other bots are refused.
  attempts:
    description: How many independent candidates to make. They share the run's limits, and the reviewer chooses among them.
  author_may_answer:
    description: Whether an issue's author can restart it by answering Darner's questions, without write access. Such a run stops at its plan, which someone with write access must approve.
  branch_prefix:
    description: What the names of Darner's branches start with, ending in a slash. It pushes to no others.
  build_command:
    description: Runs in each tree before its tests, so that nothing compiled is stale. By default, Python extensions that were built in place are built again.
  ci_workflows:
    description: Workflow files to start on Darner's branch, such as `ci.yml`; `[]` starts none. By default, those that run on pull requests, can be dispatched, and name no secret, environment or write permission.
  coder_model:
    description: The model that writes the change, named as the provider names it.
  commit_convention:
    description: The form of commit subjects and pull request titles. `auto` follows the repository's recent commits.
  compact_at:
    description: The share of `context_tokens` at which a new conversation starts from a summary.
  context_tokens:
    description: The budget for one conversation, or the model's context window if that is smaller.
  effort:
    description: How hard the planner, the coder and the reviewer think.
  embedding_model:
    description: 'The model for semantic search: a Hugging Face repository, or a folder, with `tokenizer.json` and an ONNX file.'
  escalation_effort:
    description: How hard the escalation model thinks. It is never less than `effort`.
  escalation_model:
    description: The model that takes over when the coder is stuck or has been sent back twice. By default the coder's, at `escalation_effort`.
  fallback_models:
    description: Models to try in order when a role's own refuses or keeps failing. The reviewer has its own list.
  fix_command:
    description: What fixes a red formatter or linter with no model. By default it follows from the command that failed.
  gates:
    description: The policy of the gates. It is read from the base, so a change cannot loosen it.
  helper_model:
    description: A cheap model for screening and summaries. It runs at low effort.
  hooks:
    description: Commands to run before or after the model's tool calls and the stages of a run, in the order listed.
  independent_tests:
    description: Whether the reviewer's model writes tests from the task, without sight of the change. A run does that unless this is `false`. The mode `verify` calls a model only if it is `true`.
  index_cache_dir:
    description: Where parsed files are cached; the folder to give to `actions/cache`. By default `$DARNER_CACHE_DIR`, or else `darner` in `$XDG_CACHE_HOME` or `~/.cache`.
  index_exclude:
    description: Files to leave out of the code index, as gitignore patterns. Ignored, vendored and generated files need none.
  jira_projects:
    description: The keys of the Jira projects whose tickets Darner takes. By default, any that its account can read.
  jira_transition:
    description: The transition, or the status, that a Jira ticket is moved to once it has a pull request.
  label:
    description: The label that hands an issue to Darner.
  lint_command:
    description: A check that a change must not break. The coder's lint tool runs it too.
  log_file:
    description: The failed step's output, relative to the workspace, when Darner is a last step of the job that failed.
  max_cost_usd:
    description: The most that one run may spend, across all roles, retries and workers.
  max_daily_cost_usd:
    description: The most that the Action may spend on this repository in 24 hours, summed from Darner's own comments.
  max_fixes_per_branch:
    description: How many pull requests for red CI Darner may open into one branch in 24 hours. With 0 it only diagnoses.
  max_fixes_per_day:
    description: The same, for all branches together.
  max_minutes:
    description: The longest that one run may take.
  max_reply_tokens:
    description: The longest reply, thinking included. Darner asks for less when the money left would not cover this.
  max_rounds:
    description: How many candidates may go through proof, gates and review. Objections go back to the coder in between.
  max_turns:
    description: 'The most model replies in one run, across all workers and all roles but the tester. It is there to stop a runaway: `max_cost_usd` is the limit that matters.'
  mcp_servers:
    description: Model Context Protocol servers whose tools the model may call, as far as `permissions` allows.
  model_backoff_seconds:
    description: The first wait before a failed request is repeated. It doubles each time, up to a minute.
  model_retries:
    description: How often a failed request is repeated before the next fallback model is tried.
  model_timeout_seconds:
    description: How long the model's service may stay silent before the request counts as failed.
  otlp_content:
    description: Whether spans hold prompts, replies, arguments and results, redacted. Without, they hold names and figures.
  otlp_endpoint:
    description: An OpenTelemetry collector that gets each run as it goes, over OTLP/HTTP. Its credentials go in the variable `OTEL_EXPORTER_OTLP_HEADERS`.
  own_gates:
    description: Commands that judge a change beside the built-in gates. Exit code 0 passes, 1 objects, and a crash blocks.
  past_fixes:
    description: How many similar merged or rejected pull requests the planner is shown. 0 switches the search off.
  permissions:
    description: The tiers of tools that the model may call. Anything not granted is denied. `network` lets the coder ask for a Python or npm package, which Darner fetches from your mirror.
  planner_model:
    description: The model that explores and plans. By default the coder's.
  prices:
    description: Prices by model name, in place of the built-in ones. A model with no price counts as the dearest known.
  prompt_cache:
    description: How long prompts stay cached. `auto` starts at five minutes, and moves to an hour once a pause outlasts that.
  proof_checks:
    description: What happens when a change breaks a lint, type or format check that Darner found in your CI. By default, runs block, and `prove` and `verify` warn. A `lint_command` always blocks.
  proof_coverage:
    description: Whether the proof measures which changed lines the tests ran (Python, JavaScript and TypeScript).
  proof_hunk_seconds:
    description: The time for reverting each hunk of the fix in turn, to find those that no test needs. 0 switches that off.
  proof_repeats:
    description: How many times a test whose outcome differs must give the same answer on each tree. At 5, a test that is a coin flip gets through about once in 800 proofs.
  proof_scope:
    description: The least that a proof must run. `partial` falls back on related tests when a suite does not fit in the time, and says so; with `full` such a change is not proven.
  provider:
    description: Who serves the models. `anthropic` also covers any compatible server at `ANTHROPIC_BASE_URL`.
  report_artifacts:
    description: A pattern for the names of the red run's artifacts that hold JUnit reports.
  request_reviews:
    description: Whether to request reviews from the `CODEOWNERS` of the changed files, and again after a review round.
  rerun:
    description: 'Whether a flake or an outage gets one re-run of the failed jobs. Only a `workflow_run` workflow with `actions: write` can do that.'
  reset_command:
    description: Runs before each test run, to reset services.
  reviewer_fallback_models:
    description: Models to try in order when the reviewer's refuses or keeps failing. Any that may have written the code is left out.
  reviewer_model:
    description: The model that reviews the change. It must differ from `coder_model` and `escalation_model`.
  rollout:
    description: 'How far Darner goes where no label or path decides: `explain` (a diagnosis only), `plan` (waits for approval before any edit), `shadow` (does all the work and publishes nothing) or `pr`.'
  rollout_labels:
    description: 'The rollout for issues and tickets with these labels, such as `{security: explain}`.'
  rollout_paths:
    description: 'The rollout for these paths, written as in `.gitignore`, such as `{migrations/: plan}`. The last pattern that matches a file counts, and the most cautious file decides.'
  sandbox:
    description: How commands are isolated. `auto` takes bubblewrap where it works, and otherwise a container. `none` is only for a person at a terminal.
  sandbox_cpus:
    description: How many processors a command may use. The default is all of them.
  sandbox_disk_mb:
    description: How much the commands in one copy of the repository may write, `/tmp` and the home folder included.
  sandbox_env:
    description: Variables to set for commands, such as a fake secret or a test database's address.
  sandbox_image:
    description: "Run commands in this image instead of with the machine's own toolchain: for `container:` jobs, and macOS."
  sandbox_memory_mb:
    description: The memory that a command and its children may use together.
  sandbox_mounts:
    description: More files and folders of the machine that commands may read. Relative ones are in the repository.
  sandbox_output_kb:
    description: "How much of a command's output is kept: half from its start and half from its end."
  sandbox_pass_env:
    description: Variables of the job that commands may see. Darner's own credentials are refused.
  sandbox_path:
    description: Folders to put first on PATH. Relative ones are in the repository.
  sandbox_ports:
    description: 'Services that answer on localhost in the sandbox: ports of the machine (`[5432]`), or each port with its address (`{5432: "postgres:5432"}`). Commands can do whatever the service lets them.'
  sandbox_processes:
    description: How many processes and threads a command may have at once.
  sandbox_timeout_seconds:
    description: The longest that a command may take, where nothing else sets its time.
  semantic_search:
    description: Re-rank the located files with an embedding model, which helps when a task describes behaviour and names no code. It needs the `semantic` extra and takes some seconds of CPU.
  shell:
    description: Whether the coder may run commands of its own. With `false`, it can run only the tests and the linter.
  suites:
    description: The test suites of a monorepo. `test_command`, if it is also given, replaces them.
  test_command:
    description: A shell line that runs the tests. `{junit}` is the report's path and `{tests}` a selection; a runner that Darner recognises needs neither. The default is found from the repository's files.
  test_reports:
    description: Files or globs where `test_command` writes JUnit XML, if Darner does not recognise it and it has no `{junit}`.
  test_timeout_seconds:
    description: The longest that one run of a suite, or one build, may take.
  triage_minutes:
    description: The time for the experiments that find out why CI is red. In the Action it is at most half of `max_minutes`.
  workers:
    description: Above 1, the planner may split a task into subtasks, and this many coders work on them at a time.
  writers_may_edit_workflows:
    description: Whether the mode `verify` lets a person with write access change `.github/workflows/` and `.github/actions/`. Darner's own changes never may.
outputs:
  outcome:
    description: How the run ended, such as `proven`, `unproven`, `needs_answers`, `skipped` or `failed`.
  pull_request:
    description: The address of the pull request, if there is one.
  branch:
    description: The branch that holds the change, if it was pushed.
  cost_usd:
    description: What the model cost, in dollars.
  result_folder:
    description: The folder that holds the result, the patch and the journal, for `actions/upload-artifact`.
  sarif:
    description: In the mode `verify`, the file that holds the gates' findings as SARIF.
  parts:
    description: In the mode `plan`, the parts of the work as a JSON list, for a job's matrix.
  ref:
    description: In the mode `route`, the commit to check out and set up. It is empty if the event asks for no work.
  numbers:
    description: In the mode `route`, the issues or pull requests to work on as a JSON list, for a job's matrix. 0 stands for a task that has none. Only a push can give several.
  versions:
    description: "In the mode `route`, the versions that a red run's failed leg sets up, as JSON such as `{\"python\": \"3.9\"}`."
runs:
  using: docker
  image: Dockerfile
