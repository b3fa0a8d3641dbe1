# For JavaScript and TypeScript. python.yml explains the ids and the labels.
rules:
  - id: darner.javascript.shell-injection
    metadata:
      mentions: 'child_process|shelljs'
    languages: &languages [javascript, typescript]
    severity: ERROR
    message: A shell command is built from outside input. Use `execFile` or `spawn` with a list of arguments.
    mode: taint
    options: &taint {taint_assume_safe_numbers: true, taint_assume_safe_booleans: true}
    pattern-sources:
      - &parameter
        label: INPUT
        patterns:
          - pattern-either:
              - pattern-inside: function $F(..., $P, ...) { ... }
              - pattern-inside: function (..., $P, ...) { ... }
              - pattern-inside: function (..., {..., $P, ...}, ...) { ... }
          - focus-metavariable: $P
      - &outside
        label: INPUT
        pattern-either:
          - pattern: process.argv
          - pattern: location.$PART
          - pattern: window.location
    pattern-sanitizers:
      - &harmless
        pattern-either:
          - pattern: Number(...)
          - pattern: parseInt(...)
          - pattern: $LIST.length
          - patterns:
              - pattern: $TABLE[$KEY]
              - metavariable-regex: {metavariable: $TABLE, regex: "^[A-Z][A-Z_]+$"}
          - patterns:
              - pattern: $QUOTE(...)
              - metavariable-regex: {metavariable: $QUOTE, regex: "(?i)^[\\w.]*(quote|escape|saniti[sz]e)\\w*$"}
      - &allow-listed
        by-side-effect: true
        patterns:
          - pattern-either: [pattern: $ALLOWED.includes($V), pattern: $ALLOWED.has($V)]
          - focus-metavariable: $V
    pattern-sinks:
      - requires: INPUT
        patterns:
          - pattern-regex: (?s)\A.*(child_process|shelljs).*\z
          - pattern-either:
              - patterns:
                  - pattern: $RUN($COMMAND, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: ^((cp|child_?[pP]rocess|child|proc|shell|shelljs|require\(.*\)|promisify)\.)?exec(Sync|Async|Promise|P)?$
              - pattern: child_process.exec($COMMAND, ...)
              - pattern: child_process.execSync($COMMAND, ...)
              - patterns:
                  - pattern-either:
                      - pattern-inside: |
                          import { exec as $RUN } from "node:child_process"
                          ...
                      - pattern-inside: |
                          $RUN = $PROMISIFY(exec)
                          ...
                  - pattern: $RUN($COMMAND, ...)
              - pattern: '$RUN($COMMAND, ..., {..., shell: true, ...}, ...)'
              - pattern: '$RUN($PROGRAM, $COMMAND, {..., shell: true, ...}, ...)'
              - pattern: $RUN("=~/^(.*\/)?(ba|z)?sh$/", ["-c", $COMMAND, ...], ...)
          - focus-metavariable: $COMMAND

  - id: darner.javascript.sql-injection
    metadata:
      mentions: '(?i)\b(select|update|where)\s|insert\s+into|delete\s+from|drop\s+table|order\s+by|\b(and|or)\s+[\w.]+\s*(=|like)|Raw\b'
    languages: *languages
    severity: ERROR
    message: An SQL statement is built from outside input. Pass the values as parameters.
    mode: taint
    options: *taint
    pattern-sources:
      - *parameter
      - *outside
      - label: BUILT
        requires: INPUT
        patterns:
          - pattern-either: [pattern: $A + $B, pattern: "`...${$X}...`"]
          - pattern-regex: (?is)["'`][^;]{0,300}?\b(select\s[^;]*?\bfrom|insert\s+into|update\s[^;]*?\bset|delete\s+from|drop\s+table|where|order\s+by|(and|or)\s+[\w.]+\s*(=|like))\s[^;]*
          - pattern-not-inside: sql`...`
    pattern-sanitizers:
      - *harmless
      - *allow-listed
      - pattern: $LIST.map(() => "...")
      - pattern: $LIST.map(($ITEM, $INDEX) => `...${$INDEX + 1}...`)
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: ^(query|execute|exec|run|all|get|each|prepare|raw|whereRaw|unsafe|any|one|none|\$(query|execute)RawUnsafe)$
          - focus-metavariable: $SQL
      - requires: INPUT
        patterns:
          - pattern-either:
              - pattern: $DB.$RUN(`...${$PART}...`, ...)
              - pattern: $DB.$RUN($TEXT + $PART, ...)
          - metavariable-regex: {metavariable: $RUN, regex: "^(\\w*[wW]here|orderBy|groupBy|having|join)Raw$"}
          - focus-metavariable: $PART

  - id: darner.javascript.path-traversal
    metadata:
      mentions: 'File(Sync)?\b|Stream\b|unlink|readdir|\brm(Sync)?\b|download'
    languages: *languages
    severity: ERROR
    message: A file's path comes from the request. Keep only its last part, or check that it stays inside the folder.
    mode: taint
    pattern-sources:
      - &request
        patterns:
          - pattern: $REQUEST.$FIELD
          - metavariable-regex: {metavariable: $REQUEST, regex: "^(req|request|ctx|ctx\\.request)$"}
          - metavariable-regex: {metavariable: $FIELD, regex: "^(query|params|body|headers|cookies|url|path)$"}
    pattern-sanitizers:
      - *harmless
      - *allow-listed
      - pattern: path.basename(...)
      - pattern: basename(...)
      - by-side-effect: true
        patterns:
          - pattern-either: [pattern: $PATH.startsWith(...), pattern: "path.relative($ROOT, $PATH)"]
          - focus-metavariable: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $OPEN($PATH, ...)
                  - metavariable-regex:
                      metavariable: $OPEN
                      regex: ^([\w.]+\.)?((read|write|append)File|create(Read|Write)Stream|unlink|readdir|rm)(Sync)?$
              - pattern: $RESPONSE.sendFile($PATH)
              - pattern: $RESPONSE.download($PATH)
          - focus-metavariable: $PATH

  - id: darner.javascript.template-injection
    metadata:
      mentions: '(?i)ejs|pug|handlebars|hogan|\bdot\b|nunjucks|\.template\b'
    languages: *languages
    severity: ERROR
    message: A template's source is built from outside input. Keep the template fixed, and pass the value to it.
    mode: taint
    pattern-sources:
      - *parameter
      - label: BUILT
        requires: INPUT
        pattern-either: [pattern: $A + $B, pattern: "`...${$X}...`"]
      - label: BUILT
        patterns: [*request]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern: $RENDER($SOURCE, ...)
          - metavariable-regex:
              metavariable: $RENDER
              regex: (?i)^((ejs|pug|handlebars|hogan|dot)\.(render|compile|template)|nunjucks\.renderString|(_|lodash)\.template)$
          - focus-metavariable: $SOURCE

  - id: darner.javascript.code-injection
    languages: *languages
    severity: ERROR
    message: A string from outside is run as code. Parse it instead, for example with `JSON.parse`.
    patterns:
      - pattern-either:
          - pattern: eval($CODE)
          - pattern: window.eval($CODE)
          - pattern: globalThis.eval($CODE)
          - pattern: (0, eval)($CODE)
          - pattern: new Function(..., $CODE)
          - pattern: Function(..., $CODE)
          - pattern: vm.runInNewContext($CODE, ...)
          - pattern: vm.runInThisContext($CODE, ...)
          - pattern: vm.runInContext($CODE, ...)
          - pattern: new vm.Script($CODE, ...)
      - pattern-not: $RUN(..., "...")
      - pattern-not: new Function(..., "...")
      - pattern-not: new vm.Script("...", ...)

  - id: darner.javascript.unsafe-deserialization
    languages: *languages
    severity: ERROR
    message: This deserialiser can run any code. Use `JSON.parse`.
    pattern-either:
      - patterns:
          - pattern-regex: (?s)\A.*["'](node-serialize|serialize-to-js|funcster)["'].*\z
          - pattern: $LOAD(...)
          - metavariable-regex: {metavariable: $LOAD, regex: "^(.*\\.)?(unserialize|deserialize|deepDeserialize)$"}
      - pattern: '$YAML.load(..., {..., schema: $YAML.DEFAULT_FULL_SCHEMA, ...})'

  - id: darner.javascript.tls-disabled
    languages: *languages
    severity: ERROR
    message: The server's certificate is not checked. Leave the check on, and pass `ca` if one is needed.
    pattern-either:
      - pattern: "({..., rejectUnauthorized: false, ...})"
      - pattern: "({..., strictSSL: false, ...})"
      - pattern: $OPTIONS.rejectUnauthorized = false
      - pattern: process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0"
      - pattern: process.env.NODE_TLS_REJECT_UNAUTHORIZED = 0
      - pattern: process.env["NODE_TLS_REJECT_UNAUTHORIZED"] = "0"
      - pattern: process.env["NODE_TLS_REJECT_UNAUTHORIZED"] = 0

  - id: darner.javascript.weak-hash
    languages: *languages
    severity: ERROR
    message: MD5 and SHA-1 are broken. Use SHA-256, or scrypt for passwords.
    patterns:
      - pattern-either:
          - pattern: $CRYPTO.createHash("=~/(?i)^(md[45]|sha-?1)$/")
          - pattern: createHash("=~/(?i)^(md[45]|sha-?1)$/")
          - pattern: CryptoJS.MD5(...)
          - pattern: CryptoJS.SHA1(...)
      - pattern-not-regex: (?i)^[^/*\n]*(etag|cache_?key|checksum|gravatar)(?!.*passw).*(\n(?!.*passw|}).*){0,4}

  - id: darner.javascript.weak-cipher
    languages: *languages
    severity: ERROR
    message: This cipher, mode or key size is broken. Use AES-GCM, and RSA keys of 2048 bits or more.
    pattern-either:
      - pattern: $CRYPTO.createCipheriv("=~/(?i)^(des|rc[24]|bf|blowfish|.*-ecb$)/", ...)
      - pattern: createCipheriv("=~/(?i)^(des|rc[24]|bf|blowfish|.*-ecb$)/", ...)
      - pattern: crypto.createCipher(...)
      - pattern: CryptoJS.DES.encrypt(...)
      - pattern: CryptoJS.RC4.encrypt(...)
      - pattern: CryptoJS.mode.ECB
      - patterns:
          - pattern: "({..., modulusLength: $BITS, ...})"
          - metavariable-comparison: {metavariable: $BITS, comparison: $BITS < 2048}

  - id: darner.javascript.weak-random
    languages: *languages
    severity: ERROR
    message: A secret comes from a generator that can be predicted. Use `crypto.randomBytes`.
    patterns:
      - pattern: Math.random()
      - pattern-either:
          - pattern-inside: $NAME = $VALUE
          - pattern-inside: function $NAME(...) { ... }
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)^(?!test|fake|mock)\w*((reset|session|auth|access|api|csrf|generate|make|create|new)_?token|api_?key|password|secret(_?key)?|nonce|salt|otp|session_?id)$
