name: r1 verify
description: Put a pull request through r1's gate, by the rules of the branch that it is headed for.
inputs:
  keys:
    description: The signing keys, from a secret. Without them each run signs with new keys.
    required: false
  token:
    description: A token that can read the repository and its pull requests, and write commit statuses.
    default: ${{ github.token }}
outputs:
  status:
    description: verified, needs_review, rejected or failed.
    value: ${{ steps.verify.outputs.status }}
  evidence:
    description: A folder with the receipt, its bundle, the public keys, and the Markdown, JUnit and SARIF reports.
    value: ${{ steps.verify.outputs.evidence }}
runs:
  using: composite
  steps:
    - name: Build r1
      shell: bash
      working-directory: ${{ github.action_path }}/../..
      env: {GOTOOLCHAIN: auto, GOWORK: "off"}
      run: go build -o "$RUNNER_TEMP/r1-bin/" ./tools/r1 ./tools/action
    # Ubuntu 24.04 forbids the namespaces that the sandbox needs. Only GitHub's own runners, which last one job, are changed.
    - name: Allow user namespaces
      if: runner.environment == 'github-hosted' && runner.os == 'Linux'
      shell: bash
      run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
    - id: verify
      name: Verify
      shell: bash
      env:
        INPUT_KEYS: ${{ inputs.keys }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$RUNNER_TEMP/r1-bin/action" "$RUNNER_TEMP/r1-bin/r1"
