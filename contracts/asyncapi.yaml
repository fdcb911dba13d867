asyncapi: 3.0.0
info:
  title: r1 events
  version: "1"
  license: {name: Apache-2.0}
  description: |
    Every event of every mission, as a CloudEvent in structured JSON, exactly as it was signed. Each stream is in the order
    of the log, and can be read from any position. A subscriber pulls at its own pace, and holds up no mission.
    Later releases add types and fields, so pass over those that you do not know.
defaultContentType: application/cloudevents+json

servers:
  gateway:
    host: r1.example.com
    protocol: https
    security: [{type: http, scheme: bearer, description: A token with the role read. It gets the events of its own projects.}]
  nats:
    host: r1-nats:4222
    protocol: nats
    security: [{type: userPassword, description: "The user subscriber, which can only read, and reads every project."}]

channels:
  mission:
    address: /v1/missions/{id}/events
    servers: [{$ref: "#/servers/gateway"}]
    description: |
      Server-sent events, whose id is the event's seq. After a break, send the last id as Last-Event-ID. A message with an id and no
      data only moves the position past events that the filter left out. The comment `: end` closes the stream once the mission
      has ended; a stream that closes without it was cut. openapi.yaml has the parameters after, type and follow.
    parameters:
      id: {description: A mission's ID.}
    messages:
      event: {$ref: "#/components/messages/event"}
  all:
    address: /v1/events
    servers: [{$ref: "#/servers/gateway"}]
    description: The same for every mission. The id is the position in the whole log, which rises with gaps, and the stream does not end.
    messages:
      event: {$ref: "#/components/messages/event"}
  jetstream:
    address: r1.events.{id}.{noun}.{verb}
    servers: [{$ref: "#/servers/nats"}]
    description: |
      The JetStream stream R1_EVENTS. Read it with a pull consumer: an ordered one from any sequence, or a durable one. Filter by subject,
      as in r1.events.ID.> or r1.events.*.verdict.signed. The header R1-Position is the event's id in /v1/events.
    parameters:
      id: {description: A mission's ID.}
      noun: {description: "The second part of the event's type, such as verdict."}
      verb: {description: "The third, such as signed."}
    messages:
      event: {$ref: "#/components/messages/event"}

operations:
  followMission: {action: send, channel: {$ref: "#/channels/mission"}}
  followAll: {action: send, channel: {$ref: "#/channels/all"}}
  followOverNATS: {action: send, channel: {$ref: "#/channels/jetstream"}}

components:
  messages:
    event:
      name: event
      summary: Its subject is the mission's ID, its source the role that signed it, and its traceparent a span of the mission's trace.
      payload:
        allOf:
          - $ref: schemas/event.json
          - oneOf:
              - properties: {type: {const: r1.mission.submitted}, data: {$ref: schemas/r1.mission.submitted.json}}
              - properties: {type: {const: r1.mission.paused}, data: {$ref: schemas/r1.mission.paused.json}}
              - properties: {type: {const: r1.mission.resumed}, data: {$ref: schemas/r1.mission.resumed.json}}
              - properties: {type: {const: r1.mission.cancelled}, data: {$ref: schemas/r1.mission.cancelled.json}}
              - properties: {type: {const: r1.mission.collected}, data: {$ref: schemas/r1.mission.collected.json}}
              - properties: {type: {const: r1.review.decided}, data: {$ref: schemas/r1.review.decided.json}}
              - properties: {type: {const: r1.skills.changed}, data: {$ref: schemas/r1.skills.changed.json}}
              - properties: {type: {const: r1.agent.steered}, data: {$ref: schemas/r1.agent.steered.json}}
              - properties: {type: {const: r1.plan.edited}, data: {$ref: schemas/r1.plan.edited.json}}
              - properties: {type: {const: r1.mission.sealed}, data: {$ref: schemas/r1.mission.sealed.json}}
              - properties: {type: {const: r1.work.started}, data: {$ref: schemas/r1.work.started.json}}
              - properties: {type: {const: r1.work.failed}, data: {$ref: schemas/r1.work.failed.json}}
              - properties: {type: {const: r1.work.stopped}, data: {$ref: schemas/r1.work.stopped.json}}
              - properties: {type: {const: r1.setup.progressed}, data: {$ref: schemas/r1.setup.progressed.json}}
              - properties: {type: {const: r1.model.requested}, data: {$ref: schemas/r1.model.requested.json}}
              - properties: {type: {const: r1.model.replied}, data: {$ref: schemas/r1.model.replied.json}}
              - properties: {type: {const: r1.model.failed}, data: {$ref: schemas/r1.model.failed.json}}
              - properties: {type: {const: r1.tool.repeated}, data: {$ref: schemas/r1.tool.repeated.json}}
              - properties: {type: {const: r1.tool.finished}, data: {$ref: schemas/r1.tool.finished.json}}
              - properties: {type: {const: r1.agent.advised}, data: {$ref: schemas/r1.agent.advised.json}}
              - properties: {type: {const: r1.plan.frozen}, data: {$ref: schemas/r1.plan.frozen.json}}
              - properties: {type: {const: r1.plan.revised}, data: {$ref: schemas/r1.plan.revised.json}}
              - properties: {type: {const: r1.task.opened}, data: {$ref: schemas/r1.task.opened.json}}
              - properties: {type: {const: r1.task.accepted}, data: {$ref: schemas/r1.task.accepted.json}}
              - properties: {type: {const: r1.task.rebased}, data: {$ref: schemas/r1.task.rebased.json}}
              - properties: {type: {const: r1.task.claimed}, data: {$ref: schemas/r1.task.claimed.json}}
              - properties: {type: {const: r1.claim.refused}, data: {$ref: schemas/r1.claim.refused.json}}
              - properties: {type: {const: r1.session.saved}, data: {$ref: schemas/r1.session.saved.json}}
              - properties: {type: {const: r1.model.consulted}, data: {$ref: schemas/r1.model.consulted.json}}
              - properties: {type: {const: r1.steps.watched}, data: {$ref: schemas/r1.steps.watched.json}}
              - properties: {type: {const: r1.claim.screened}, data: {$ref: schemas/r1.claim.screened.json}}
              - properties: {type: {const: r1.rule.fired}, data: {$ref: schemas/r1.rule.fired.json}}
              - properties: {type: {const: r1.baseline.underway}, data: {$ref: schemas/r1.baseline.underway.json}}
              - properties: {type: {const: r1.baseline.recorded}, data: {$ref: schemas/r1.baseline.recorded.json}}
              - properties: {type: {const: r1.check.finished}, data: {$ref: schemas/r1.check.finished.json}}
              - properties: {type: {const: r1.probes.written}, data: {$ref: schemas/r1.probes.written.json}}
              - properties: {type: {const: r1.probes.run}, data: {$ref: schemas/r1.probes.run.json}}
              - properties: {type: {const: r1.verdict.signed}, data: {$ref: schemas/r1.verdict.signed.json}}
              - properties: {type: {const: r1.skill.invoked}, data: {$ref: schemas/r1.skill.invoked.json}}
              - properties: {type: {const: r1.skill.noted}, data: {$ref: schemas/r1.skill.noted.json}}
