openapi: 3.1.0
info:
  title: profdb
  version: 0.1.0
  description: >-
    The routes of `profdb serve`, other than the pages and Pyroscope's. server.md gives the limits,
    and results.md the form of a result. The routes under /api/client/ serve `profdb --db URL`
    (remote.md), and are no interface for other programs.
servers:
  - url: http://127.0.0.1:4040
security: [{}, {bearer: []}, {basic: []}]

paths:
  /api/query:
    parameters:
      - name: q
        in: query
        description: The statements, unless they are in the body.
        schema: {type: string}
        example: cpu{service="shop"} | top 10
      - name: format
        in: query
        description: Formats that hold one result take one statement.
        schema: {type: string, default: json, enum: [json, text, csv, markdown, folded, pprof, svg, html]}
      - $ref: "#/components/parameters/set"
      - $ref: "#/components/parameters/type"
      - $ref: "#/components/parameters/now"
      - name: inverted
        in: query
        description: With 1, an HTML result opens with its graph leaf first.
        schema: {type: string, enum: ["0", "1"]}
      - name: by_total
        in: query
        description: With 1, the table beside the graph of an HTML result goes by totals.
        schema: {type: string, enum: ["0", "1"]}
      - name: palette
        in: query
        description: The colour of a decrease.
        schema: {type: string, default: blue, enum: [blue, green]}
      - name: colour_noise
        in: query
        description: Colour changes that are within noise too.
        schema: {type: boolean, default: false}
      - name: explain
        in: query
        description: Give each step of the query and its time, in the formats json and text.
        schema: {type: boolean, default: false}
      - name: detectable
        in: query
        description: The rise, in percent, that a diff must rule out to pass.
        schema: {type: number, exclusiveMinimum: 0, default: 10}
      - name: counters
        in: query
        description: Count Go's stored heap, mutex and block profiles so, for this request.
        schema: {type: string, enum: [one-process, separate-runs]}
    get:
      operationId: query
      summary: Run statements
      responses: &query_responses
        "200":
          description: The results, whatever the verdict. JSON has one object a line.
          headers:
            Profdb-Warning:
              description: One for each of the first eight warnings, cut to 200 columns.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Result"}
            "*/*": {}
        "400": {$ref: "#/components/responses/BadRequest"}
        "404":
          $ref: "#/components/responses/Error"
          description: A selector matches nothing.
        "413":
          $ref: "#/components/responses/Error"
          description: The body is over 1 MiB.
        "422":
          $ref: "#/components/responses/Error"
          description: The result is over --max-result.
        "429": {$ref: "#/components/responses/Overloaded"}
        "504":
          $ref: "#/components/responses/Error"
          description: The query ran past --query-timeout.
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: queryByBody
      summary: Run the statements in the body
      requestBody:
        content:
          text/plain:
            schema: {type: string}
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [q]
              properties:
                q: {type: string}
              additionalProperties: {type: string, description: Any other parameter of this route.}
      responses: *query_responses

  /api/ingest:
    post:
      operationId: ingest
      summary: Store one profile
      description: The format is detected from the bytes, which may be gzip or zstd.
      parameters:
        - name: label
          in: query
          description: NAME=VALUE; may repeat.
          schema: {type: array, items: {type: string, pattern: "^[^=]+=.+$"}}
        - name: time
          in: query
          description: Any time of the language. The default is the file's own, else now.
          schema: {type: string}
        - name: format
          in: query
          description: Read the body as this, as --input-format does.
          schema: {type: string}
        - name: as
          in: query
          description: What folded counts measure, as TYPE:UNIT.
          schema: {type: string}
        - name: hz
          in: query
          description: Folded counts are ticks of CPU time at this rate.
          schema: {type: number, exclusiveMinimum: 0}
        - name: counters
          in: query
          description: Whose Go's heap, mutex and block profiles with the same labels are.
          schema: {type: string, enum: [one-process, separate-runs]}
        - name: member
          in: query
          description: >-
            The name of one of a folder's files. It becomes the label file, except on Go's heap,
            mutex and block snapshots, which count from others with the same labels.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: The profile is on disk.
          content:
            application/json:
              schema:
                type: object
                required: [id, time, duplicate, labels, warnings]
                properties:
                  id: {type: string, pattern: "^[0-9a-f]{32}$"}
                  time: {type: string, format: date-time}
                  duplicate: {type: boolean, description: It was there already.}
                  labels: {type: object, additionalProperties: {type: string}}
                  warnings: {type: array, items: {type: string}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "413":
          $ref: "#/components/responses/Error"
          description: The body is over --max-body, or over a limit on what it holds.
        "415":
          $ref: "#/components/responses/Error"
          description: The body is a multipart form, not the file itself.
        "422":
          $ref: "#/components/responses/Error"
          description: The body is not a profile that can be read.
        "429": {$ref: "#/components/responses/Overloaded"}
        default: {$ref: "#/components/responses/Error"}

  /api/symbols:
    post:
      operationId: symbols
      summary: Store the symbols of one build
      description: >-
        The body is an ELF program, library or debug file with a build id, or the output of
        `profdb symbols pack`.
      requestBody:
        required: true
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: The symbols are on disk.
          content:
            application/json:
              schema:
                type: object
                required: [build_id, detail, duplicate]
                properties:
                  build_id: {type: string}
                  detail: {type: string, enum: [exported names only, names only, names and lines]}
                  duplicate: {type: boolean, description: The build had as much already.}
        "413":
          $ref: "#/components/responses/Error"
          description: The body is over --max-body, or its symbols over --max-unpacked.
        "422":
          $ref: "#/components/responses/Error"
          description: The body is no such file, or is damaged.
        "429": {$ref: "#/components/responses/Overloaded"}
        default: {$ref: "#/components/responses/Error"}

  /api/complete:
    get:
      operationId: complete
      summary: What could be typed next
      parameters:
        - name: q
          in: query
          description: The text so far.
          schema: {type: string}
        - name: at
          in: query
          description: The cursor, in bytes of UTF-8. The default is the end.
          schema: {type: integer, minimum: 0}
        - $ref: "#/components/parameters/set"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/now"
      responses:
        "200":
          description: An item's text replaces the bytes of q from `from` up to `to`.
          content:
            application/json:
              schema:
                type: object
                required: [from, to, truncated, items]
                properties:
                  from: {type: integer}
                  to: {type: integer}
                  truncated: {type: boolean, description: There were more items.}
                  items:
                    type: array
                    items:
                      type: object
                      required: [text, label, kind, detail]
                      properties:
                        text: {type: string, description: Quoted as its place needs.}
                        label: {type: string, description: To show in a list.}
                        kind: {type: string, enum: [keyword, stage, type, name, label, value, function]}
                        detail: {type: string}
        "400": {$ref: "#/components/responses/BadRequest"}
        "429": {$ref: "#/components/responses/Overloaded"}
        default: {$ref: "#/components/responses/Error"}

  /api/parse:
    get:
      operationId: parse
      summary: The parts of a statement, as they were typed
      description: >
        For editing a statement in parts. Nothing is run, and any text has an answer. It is
        cut at each `|` into a source and stages; to read stages alone, start with a `|`. Strings come
        decoded, and a part that was left out is an empty string.
      parameters:
        - name: q
          in: query
          schema: {type: string}
      responses: &parse_responses
        "200":
          description: The parts.
          content:
            application/json:
              schema:
                type: object
                required: [source, stages, statements, error]
                properties:
                  statements: {type: integer, description: "How many the text has, `let` aside."}
                  error:
                    type: [object, "null"]
                    description: The `message`, `line` and `column` of what is wrong with the text as a script.
                  source:
                    $ref: "#/components/schemas/Span"
                    properties:
                      keyword: {type: string, enum: ["", diff, let]}
                      selectors:
                        type: array
                        description: One, or a diff's sides. None for a `let`, a script or a syntax error.
                        items: {$ref: "#/components/schemas/Selector"}
                  stages:
                    type: array
                    items:
                      $ref: "#/components/schemas/Span"
                      properties:
                        name: {type: string}
                        role: {type: string, enum: ["", stage, setting, view], description: Empty for an unknown name.}
                        arguments: {type: array, items: {type: string}}
        "429": {$ref: "#/components/responses/Overloaded"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: parseByBody
      summary: The parts of the statement in the body
      requestBody:
        content:
          text/plain:
            schema: {type: string}
      responses: *parse_responses

  /session:
    get:
      operationId: session
      summary: What the asker may do
      responses: &session_responses
        "200":
          description: Whether the request came with a session, and whether it may upload.
          content:
            application/json:
              schema:
                type: object
                properties:
                  signed_in: {type: boolean}
                  writes: {type: boolean}
                  source: {type: boolean, description: Present if the server has --source.}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: signIn
      summary: Sets a cookie that stands for the request's token, except for deleting
      parameters:
        - name: framed
          in: query
          description: With 1, the cookie is for a frame in another site.
          schema: {type: string}
      responses: *session_responses

  /sign-out:
    post:
      operationId: signOut
      summary: Ends the request's session
      responses:
        "204": {description: It has ended.}
        default: {$ref: "#/components/responses/Error"}

  /ready:
    get:
      operationId: ready
      summary: Whether the server takes requests, and its database is neither locked nor replaced
      security: []
      responses:
        "200":
          description: It does.
          content:
            text/plain: {}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: metrics
      summary: Counters, in Prometheus's text format
      responses:
        "200":
          description: The counters.
          content:
            text/plain: {}
        default: {$ref: "#/components/responses/Error"}

  /api/services:
    get:
      operationId: services
      summary: Every service, by name
      responses:
        "200":
          description: The services.
          content:
            application/json:
              schema:
                type: object
                required: [services]
                properties:
                  services:
                    type: array
                    items:
                      type: object
                      required: [service, version, deployed, last, selector, profiles]
                      properties:
                        service: {type: [string, "null"]}
                        version: {type: [string, "null"], description: The newest of those still running.}
                        deployed: {type: [string, "null"], format: date-time, description: Its first profile.}
                        last: {type: string, format: date-time, description: The service's last profile.}
                        selector: {type: string, description: "Its last seven days, in CPU time or else its commonest type."}
                        profiles: {type: integer, description: Of all types and times.}
        default: {$ref: "#/components/responses/Error"}

  /api/findings:
    get:
      operationId: findings
      summary: The open findings of --watch, the costliest first
      responses:
        "200":
          description: What the server last knew.
          content:
            application/json:
              schema:
                type: object
                required: [watching, findings, warnings]
                properties:
                  watching:
                    type: string
                    enum: ["off", starting, failing, "on"]
                    description: It is starting until it has looked at every service.
                  findings:
                    type: array
                    description: Each is as a webhook gets it; see watching.md.
                    items: {type: object, required: [id, status, text]}
                  warnings: {type: array, items: {type: string}, description: What could not be judged.}
        default: {$ref: "#/components/responses/Error"}

  /targets:
    get:
      operationId: targets
      summary: Each target that is scraped, with its state and the cause of any failure
      responses:
        "200":
          description: A page for people. Programs read /metrics.
          content:
            text/html: {}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: Any user name; the token is the password.}
  parameters:
    set:
      name: set
      in: query
      description: Each set.NAME=VALUE binds $NAME to a value, which is never read as syntax.
      style: form
      explode: true
      schema:
        type: object
        propertyNames: {pattern: "^set\\."}
        additionalProperties: {type: string}
    type:
      name: type
      in: query
      description: The type for selectors that name none.
      schema: {type: string}
    now:
      name: now
      in: query
      description: What relative times count from.
      schema: {type: string}
  responses:
    BadRequest:
      $ref: "#/components/responses/Error"
      description: A bad statement or parameter.
    Overloaded:
      $ref: "#/components/responses/Error"
      description: The server is busy. Try again after Retry-After.
    Error:
      description: 401 for a missing or wrong token, 403 for a refused token, host or origin, 5xx for a fault.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, line, column]
                properties:
                  message: {type: string}
                  line: {type: [integer, "null"], description: "In the statements, from 1."}
                  column: {type: [integer, "null"]}
  schemas:
    Span:
      type: object
      description: The bytes of a statement from `from` up to `to`.
      required: [from, to, text]
      properties:
        from: {type: integer}
        to: {type: integer}
        text: {type: string}
    Selector:
      $ref: "#/components/schemas/Span"
      properties:
        name: {type: string, description: "A type, or a file's name with its quotes."}
        matchers:
          type: array
          items:
            $ref: "#/components/schemas/Span"
            properties:
              label: {type: string}
              operator: {type: string}
              value: {type: string}
        range:
          $ref: "#/components/schemas/Span"
          properties:
            duration: {type: string}
            start: {type: string}
            end: {type: string}
            offset: {type: string}
    Result:
      type: object
      required: [view, statement, rows, warnings]
      properties:
        view: {type: string}
        statement: {type: string}
        rows: {type: array, items: {type: object}}
        warnings: {type: array, items: {type: string}}
