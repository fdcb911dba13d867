openapi: 3.1.0
info:
  title: r1
  version: "1"
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: |
    The gateway and the pack registry. Every route but the three probes needs a bearer token, and its security requirement
    names the role. `submit` and `approve` include `read`, and `admin` includes all. A mission outside the token's projects is 404.
    The names of people and projects are compared without regard to case.

    Any route may also answer 429 with Retry-After, when its caller is over a limit, and 502 or 503 while part of the server
    is away. Every request can then be sent again. Fields are added to answers, and never changed.
servers:
  - url: /
paths:
  /healthz:
    get:
      operationId: health
      summary: Whether the process is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: ready
      summary: Whether it has started, can reach NATS, and is not draining
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Failure"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics, which name no person, project or mission
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}

  /v1/server:
    get:
      operationId: describeServer
      summary: Who the token stands for, the models that are allowed, and the spending caps
      security: [{token: []}]
      responses:
        "200":
          description: The server.
          content: {application/json: {schema: {$ref: schemas/api.ServerInfo.json}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/keys:
    get:
      operationId: getKeys
      summary: The public keys, as a trust file
      security: [{token: []}]
      responses:
        "200":
          description: Each role's key, and those that are retired.
          content: {application/json: {schema: {$ref: "#/components/schemas/Trust"}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This document
      security: [{token: []}]
      responses:
        "200": {description: The document., content: {application/yaml: {}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/asyncapi.yaml:
    get:
      operationId: getAsyncAPI
      summary: The description of the event streams
      security: [{token: []}]
      responses:
        "200": {description: The document., content: {application/yaml: {}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/schemas/{name}:
    get:
      operationId: getSchema
      summary: A JSON Schema that either document refers to
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses:
        "200": {description: The schema., content: {application/schema+json: {}}}
        4XX: {$ref: "#/components/responses/Failure"}

  /v1/missions:
    post:
      operationId: submit
      summary: Start a mission, from a git bundle or from a URL that the policy lists
      description: A key that the schema does not have is refused. The bundle needs the files of its commits, and no history.
      security: [{token: [submit]}]
      parameters:
        - name: Idempotency-Key
          in: header
          description: The same person with the same key gets the same mission, for good.
          schema: {type: string, maxLength: 200}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: schemas/api.Submission.json}}
          multipart/form-data:
            schema:
              type: object
              required: [mission, bundle]
              properties:
                mission: {$ref: schemas/api.Submission.json}
                bundle: {type: string, contentMediaType: application/x-git-bundle}
      responses:
        "201": {$ref: "#/components/responses/Mission"}
        "200": {$ref: "#/components/responses/Mission", description: The key had started this mission already.}
        "402": {$ref: "#/components/responses/Failure", description: Its budget is over a spending cap.}
        "403": {$ref: "#/components/responses/Failure", description: The token or the policy does not allow it.}
        "408": {$ref: "#/components/responses/Failure", description: The upload stalled.}
        "409": {$ref: "#/components/responses/Failure", description: The key started a mission that asked for something else.}
        "413": {$ref: "#/components/responses/Failure", description: It is over a limit on size.}
        "422": {$ref: "#/components/responses/Failure", description: No mission can be made of it.}
        "429": {$ref: "#/components/responses/Failure", description: "The caller is over a limit, or too many uploads are arriving."}
        4XX: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listMissions
      summary: List missions, the newest first
      security: [{token: [read]}]
      parameters: &filters
        - {name: prefix, in: query, description: The start of a mission's ID., schema: {type: string}}
        - {name: project, in: query, schema: {type: string}}
        - {name: by, in: query, description: The submitter., schema: {type: string}}
        - {name: repository, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {enum: [running, paused, verified, needs_review, rejected, blocked, over_budget, failed, cancelled]}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/next"}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: schemas/api.MissionPage.json}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/missions/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getMission
      summary: Where a mission stands
      security: [{token: [read]}]
      responses: &mission
        "200": {$ref: "#/components/responses/Mission"}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/missions/{id}/pause:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: pause
      summary: Stop one's own mission and its clock
      security: [{token: [submit]}]
      responses: *mission
  /v1/missions/{id}/resume:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: resume
      summary: Continue one's own mission, under any new limits and with any answer for its agent
      description: >-
        The keys setup, checks, env and hosts amend the contract of a mission that is not running, within the policy.
        With the role approve, one can continue a mission that one has just rejected, under the same terms.
      security: &either [{token: [submit]}, {token: [approve]}]
      requestBody:
        content: {application/json: {schema: {$ref: schemas/api.Resumption.json}}}
      responses: *mission
  /v1/missions/{id}/steer:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: steer
      summary: Tell the agents of one's own mission something, from their next turn
      description: The same words again are dropped while no agent has heard them.
      security: [{token: [submit]}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: schemas/api.Steering.json}}}
      responses: *mission
  /v1/missions/{id}/plan:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: editPlan
      summary: Replace the plan of one's own mission, while it is not running
      security: [{token: [submit]}]
      parameters: [{name: contract, in: query, description: "With YAML, the contract that was read.", schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: schemas/api.PlanRequest.json}}
          application/yaml: {schema: {type: string, description: As r1 plan prints it.}}
      responses: *mission
  /v1/missions/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: cancel
      summary: End one's own mission for good
      security: [{token: [submit]}]
      responses: *mission
  /v1/missions/{id}/approve:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: approve
      summary: Accept a plan that needs review, or the result of another's mission
      description: |
        The role submit is enough only for the plan of one's own mission. A contract with no tree decides on the plan, and never on
        the result. If no plan awaits review, that changes nothing when the same decision was made before, and is otherwise 409.
        With neither, the decision is on whatever needs review when it arrives.
      security: *either
      requestBody: &decision
        content: {application/json: {schema: {$ref: schemas/api.Decision.json}}}
      responses: *mission
  /v1/missions/{id}/reject:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: reject
      summary: Turn down a plan or a result that needs review
      description: The roles, the tree and the contract are as for approve.
      security: *either
      requestBody: *decision
      responses: *mission
  /v1/missions/{id}/events:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: followMission
      summary: A mission's events until it has ended, with seq as each one's id
      security: [{token: [read]}]
      parameters:
        - {$ref: "#/components/parameters/lastEventID"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/follow"}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {description: "The mission has ended, and the caller has every event."}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/missions/{id}/receipt:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getReceipt
      summary: The latest receipt
      security: [{token: [read]}]
      responses:
        "200":
          description: A DSSE envelope with its inclusion proof.
          content: {application/json: {schema: {type: object, required: [payload, payloadType, signatures, tlogProof]}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/missions/{id}/evidence.tar.gz:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getEvidence
      summary: The receipt, the log and the blobs, which r1 receipt verify checks
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/Archive"}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/missions/{id}/branch.bundle:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getBranch
      summary: The result's branches, for git fetch in a clone that has the base commit
      security: [{token: [read]}]
      responses:
        "200": {description: A git bundle., content: {application/x-git-bundle: {}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/missions/{id}/blobs/{digest}:
    parameters:
      - {$ref: "#/components/parameters/id"}
      - {name: digest, in: path, required: true, schema: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}}
    get:
      operationId: getBlob
      summary: A blob that one of the mission's events names
      description: A hidden check is only for the submitter with the role submit, and for those with the role approve.
      security: [{token: [read]}]
      responses:
        "200": {description: Its bytes., content: {application/octet-stream: {}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/events:
    get:
      operationId: followAll
      summary: Every mission's events, with its position in the whole log as each one's id
      security: [{token: [read]}]
      parameters:
        - {$ref: "#/components/parameters/lastEventID"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/follow"}
        - {name: project, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/receipts:
    get:
      operationId: listReceipts
      summary: List receipts, the newest first. Each is a blob of its mission
      security: [{token: [read]}]
      parameters: *filters
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: schemas/api.ReceiptPage.json}}}
        4XX: {$ref: "#/components/responses/Failure"}

  /v1/tokens:
    get:
      operationId: listTokens
      summary: List the tokens, without their secrets
      security: [{token: [admin]}]
      responses: &tokens
        "200":
          description: The tokens.
          content: {application/json: {schema: {type: array, items: {$ref: schemas/api.Token.json}}}}
        4XX: {$ref: "#/components/responses/Failure"}
    post:
      operationId: issueToken
      summary: Issue a token
      security: [{token: [admin]}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: schemas/api.TokenRequest.json}}}
      responses:
        "201":
          description: The token, with its secret, this once.
          content: {application/json: {schema: {$ref: schemas/api.Token.json}}}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/tokens/{name}:
    delete:
      operationId: revokeTokens
      summary: Revoke the token with this ID, or all of the person's with this name
      security: [{token: [admin]}]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses: *tokens

  /v1/packs:
    get:
      operationId: searchPacks
      summary: Search the packs. With --anonymous-read, no GET of the registry's needs a token
      security: [{token: []}]
      parameters:
        - {name: q, in: query, schema: {type: string, maxLength: 200}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/next"}
      responses:
        "200":
          description: A page of latest versions.
          content:
            application/json:
              schema:
                type: object
                required: [packs, total]
                properties:
                  packs: {type: array, items: {$ref: "#/components/schemas/PackVersion"}}
                  total: {type: integer}
                  next: {type: string}
        4XX: {$ref: "#/components/responses/Failure"}
    post:
      operationId: publishPack
      summary: Publish a signed pack
      security: [{token: [publish]}]
      requestBody: {required: true, content: {application/gzip: {}}}
      responses:
        "201": {$ref: "#/components/responses/PackVersion"}
        "409": {$ref: "#/components/responses/Failure", description: That version is published already.}
        "422": {$ref: "#/components/responses/Failure", description: Its signature or a release check fails.}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/packs/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getPack
      summary: A pack's latest version, with all of them under versions
      security: [{token: []}]
      responses: &version
        "200": {$ref: "#/components/responses/PackVersion"}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/packs/{name}/archive.tar.gz:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getLatestArchive
      summary: The files of the latest version
      security: [{token: []}]
      responses: &archive
        "200": {$ref: "#/components/responses/Archive"}
        "410": {$ref: "#/components/responses/Failure", description: It was revoked.}
        4XX: {$ref: "#/components/responses/Failure"}
  /v1/packs/{name}/{version}:
    parameters: &versioned
      - {$ref: "#/components/parameters/name"}
      - {name: version, in: path, required: true, schema: {type: string}}
    get:
      operationId: getPackVersion
      summary: One version, with its inclusion proof
      security: [{token: []}]
      responses: *version
  /v1/packs/{name}/{version}/archive.tar.gz:
    parameters: *versioned
    get:
      operationId: getArchive
      summary: The files of one version
      security: [{token: []}]
      responses: *archive
  /v1/packs/{name}/{version}/revoke:
    parameters: *versioned
    post:
      operationId: revokePack
      summary: Withdraw a version that one has published, for good
      security: [{token: [publish]}]
      requestBody:
        content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}
      responses: *version
  /v1/log:
    get:
      operationId: getLog
      summary: The transparency log's leaves, with the checkpoint that ends with them
      security: [{token: []}]
      parameters:
        - {name: start, in: query, schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: Up to 5,000 leaves.
          content:
            application/json:
              schema:
                type: object
                required: [leaves, checkpoint, more, keys]
                properties:
                  leaves: {type: array, items: {type: string}}
                  checkpoint: {type: string}
                  more: {type: boolean}
                  keys: {$ref: "#/components/schemas/Trust"}
        4XX: {$ref: "#/components/responses/Failure"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "From r1 token issue, or the server's R1_TOKEN."}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    limit: {name: limit, in: query, description: "A page holds up to 50,000.", schema: {type: integer, minimum: 1, default: 50}}
    next: {name: after, in: query, description: The next of the page before., schema: {type: string}}
    lastEventID: {name: Last-Event-ID, in: header, description: Wins over after., schema: {type: string}}
    after: {name: after, in: query, description: "The id of the last event that the caller has, or now.", schema: {type: string, default: "0"}}
    type: {name: type, in: query, description: "Types, or their starts such as verdict.", schema: {type: array, items: {type: string}}}
    follow: {name: follow, in: query, description: Whether to wait for new events., schema: {type: boolean, default: true}}
  responses:
    Failure:
      description: The cause, and what to do.
      content: {application/json: {schema: {$ref: schemas/api.Failure.json}}}
    Mission:
      description: Where the mission stands now.
      content: {application/json: {schema: {$ref: schemas/api.Mission.json}}}
    PackVersion:
      description: The version.
      content: {application/json: {schema: {$ref: "#/components/schemas/PackVersion"}}}
    Events: {description: "Server-sent events, as asyncapi.yaml describes.", content: {text/event-stream: {}}}
    Archive: {description: A tar archive., content: {application/gzip: {}}}
    Text: {description: Plain text., content: {text/plain: {}}}
  schemas:
    Trust:
      type: object
      required: [version, keys]
      properties:
        version: {const: 1}
        keys:
          type: array
          items:
            type: object
            required: [id, role, public_key]
            properties: {id: {type: string}, role: {type: string}, public_key: {type: string}, retired: {type: boolean}}
    PackVersion:
      type: object
      required: [name, version, digest, description, bytes, published_at, published_by]
      properties:
        name: {type: string}
        version: {type: string}
        digest: {type: string}
        publisher: {type: string}
        key: {type: string}
        revoked: {type: string, description: "The reason, if it was."}
        description: {type: string}
        skills: {type: array, items: {type: string}}
        dependencies: {type: array, items: {type: string}}
        bytes: {type: integer}
        published_at: {type: string, format: date-time}
        published_by: {type: string}
        proof: {type: string}
        versions: {type: array, items: {type: object, required: [version, digest]}}
