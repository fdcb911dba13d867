# r1's sandbox confines each of these, so their own prompts and sandboxes are off, and so is all that would call home.
claude:
  provider: anthropic
  prepare: |
    export CLAUDE_CONFIG_DIR="$R1_SESSION" CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 IS_SANDBOX=1
    set -- -p --model "$R1_MODEL" --dangerously-skip-permissions --disallowedTools WebSearch,AskUserQuestion,EnterPlanMode
  command: claude "$@"
  resume: |
    # It files conversations under the checkout's path, which may have changed.
    here="$R1_SESSION/projects/$(pwd -P | sed 's/[^A-Za-z0-9]/-/g')"
    for old in "$R1_SESSION"/projects/*; do [ -e "$here" ] || mv "$old" "$here"; done
    claude "$@" --continue

codex:
  provider: openai
  prepare: |
    export CODEX_HOME="$R1_SESSION"
    cat > "$CODEX_HOME/config.toml" <<END
    model_provider = "r1"
    web_search = "disabled"
    check_for_update_on_startup = false
    allow_login_shell = false
    sqlite_home = "$TMPDIR/codex"
    analytics.enabled = false
    features.plugins = false
    features.shell_snapshot = false
    shell_environment_policy.ignore_default_excludes = true
    model_providers.r1 = {name = "r1", base_url = "$OPENAI_BASE_URL", env_key = "OPENAI_API_KEY", wire_api = "responses"}
    END
    set -- --model "$R1_MODEL" --dangerously-bypass-approvals-and-sandbox -
  command: codex exec "$@"
  resume: codex exec resume --last --all "$@"

opencode:
  prepare: |
    export OPENCODE_DB="$R1_SESSION/opencode.db" OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1
    case $R1_PROVIDER in
      anthropic) sdk=anthropic url=$ANTHROPIC_BASE_URL/v1 key=$ANTHROPIC_API_KEY ;;
      *) sdk=openai-compatible url=$OPENAI_BASE_URL key=$OPENAI_API_KEY ;;
    esac
    export OPENCODE_CONFIG_CONTENT='{"model": "r1/model", "small_model": "r1/model", "share": "disabled", "snapshot": false, "provider": {"r1": {
      "npm": "@ai-sdk/'$sdk'", "options": {"baseURL": "'$url'", "apiKey": "'$key'"},
      "models": {"model": {"id": "'$R1_MODEL'", "limit": {"context": '$R1_CONTEXT_WINDOW', "output": '$R1_MAX_OUTPUT'}}}}}}'
    set -- run --pure --auto --title r1
  command: opencode "$@"
  resume: opencode "$@" --continue
