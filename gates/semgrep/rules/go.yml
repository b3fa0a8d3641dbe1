# python.yml explains the ids and the labels.
rules:
  - id: darner.go.shell-injection
    metadata:
      mentions: 'os/exec|exec\.'
    languages: [go]
    severity: ERROR
    message: A shell command is built from outside input. Start the program directly, with its arguments.
    mode: taint
    options: &taint {taint_assume_safe_numbers: true, taint_assume_safe_booleans: true}
    pattern-sources:
      - &parameter
        label: INPUT
        patterns:
          - pattern-either:
              - pattern-inside: func $F(..., $P $TYPE, ...) { ... }
              - pattern-inside: func ($R $RECEIVER) $F(..., $P $TYPE, ...) { ... }
              - pattern-inside: func(..., $P $TYPE, ...) { ... }
          - metavariable-regex: {metavariable: $TYPE, regex: "^(?!u?int|float|bool|context\\.|\\*testing\\.)"}
          - focus-metavariable: $P
      - &arguments {label: INPUT, pattern: os.Args}
    pattern-sanitizers:
      - &harmless
        pattern-either:
          - pattern: strconv.$CONVERT(...)
          - pattern: len(...)
          - patterns:
              - pattern: $QUOTE(...)
              - metavariable-regex: {metavariable: $QUOTE, regex: "(?i)^[\\w.]*(quote|escape|saniti[sz]e|placeholder)\\w*$"}
    pattern-sinks:
      - requires: INPUT
        patterns:
          - pattern-either:
              - pattern: exec.Command("=~/^(.*\/)?((ba|z)?sh|cmd(.exe)?)$/", "=~/^(-l?c|\/[cC])$/", $COMMAND, ...)
              - pattern: exec.CommandContext($CONTEXT, "=~/^(.*\/)?((ba|z)?sh|cmd(.exe)?)$/", "=~/^(-l?c|\/[cC])$/", $COMMAND, ...)
          - focus-metavariable: $COMMAND

  - id: darner.go.sql-injection
    metadata:
      mentions: '\b(Query\w*|\w*Exec(Context)?|Prepare\w*|Raw|Where|Select|Get)\('
    languages: [go]
    severity: ERROR
    message: An SQL statement is built from outside input. Pass the values as parameters.
    mode: taint
    options: *taint
    pattern-sources:
      - *parameter
      - *arguments
      - &built
        label: BUILT
        requires: INPUT
        pattern-either: [pattern: $A + $B, pattern: fmt.Sprintf(...)]
    pattern-sanitizers: [*harmless]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern-either:
              - patterns:
                  - pattern: $DB.$RUN($SQL, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: "^(Query|QueryRow|Queryx|Exec|MustExec|Prepare|Raw|Where)$"}
              - patterns:
                  - pattern: $DB.$RUN($CONTEXT, $SQL, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: "^(Query|QueryRow|Exec|Prepare)Context$"}
              - pattern: $DB.Select(&$TARGET, $SQL, ...)
              - pattern: $DB.Get(&$TARGET, $SQL, ...)
              - patterns:
                  - pattern: $DB.$RUN(ctx, $SQL, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: "^(Query|QueryRow|Exec)$"}
          - pattern-regex: (?is)\A.*["`]\s*(select|insert|update|delete|drop|create|alter|with|\w+ =)\s.*\z
          - focus-metavariable: $SQL

  - id: darner.go.path-traversal
    metadata:
      mentions: '\.URL\b|FormValue|PathValue|mux\.Vars|gin\.'
    languages: [go]
    severity: ERROR
    message: A file's path comes from the request. Keep only its last part, or open it through `os.Root`.
    mode: taint
    pattern-sources:
      - &request
        pattern-either:
          - pattern: $REQUEST.URL.Query()
          - pattern: $REQUEST.URL.Path
          - pattern: $REQUEST.FormValue(...)
          - pattern: $REQUEST.PostFormValue(...)
          - pattern: $REQUEST.PathValue(...)
          - pattern: mux.Vars(...)
          - pattern: "($CONTEXT : *gin.Context).Query(...)"
          - pattern: "($CONTEXT : *gin.Context).Param(...)"
    pattern-sanitizers:
      - *harmless
      - pattern: filepath.Base(...)
      - pattern: path.Base(...)
      - pattern: $PACKAGE.Clean("/" + $PATH)
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: filepath.IsLocal($PATH)
              - pattern: filepath.Rel($ROOT, $PATH)
              - pattern: strings.HasPrefix($PATH, ...)
              - pattern: strings.Contains($PATH, "..")
          - focus-metavariable: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either: [pattern: "os.$OPEN($PATH, ...)", pattern: "ioutil.$OPEN($PATH, ...)"]
                  - metavariable-regex: {metavariable: $OPEN, regex: "^(Open|OpenFile|Create|(Read|Write)File|Remove(All)?)$"}
              - pattern: http.ServeFile($WRITER, $REQUEST, $PATH)
          - focus-metavariable: $PATH

  - id: darner.go.template-injection
    metadata:
      mentions: '/template"|template\.'
    languages: [go]
    severity: ERROR
    message: Outside input becomes a template, or escapes its escaping. Keep the template fixed, and pass the value.
    mode: taint
    pattern-sources:
      - *parameter
      - *built
      - label: BUILT
        patterns: [*request]
    pattern-sanitizers: [*harmless]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern-either:
              - pattern: template.New(...).Parse($SOURCE)
              - pattern: template.New(...).Funcs(...).Parse($SOURCE)
              - pattern: template.HTML($SOURCE)
          - focus-metavariable: $SOURCE

  - id: darner.go.code-injection
    metadata:
      mentions: '\.URL\b|FormValue|PathValue|mux\.Vars|gin\.'
    languages: [go]
    severity: ERROR
    message: The request chooses the code that runs. Pick it from a fixed table.
    mode: taint
    pattern-sources: [*request]
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: plugin.Open($CODE)
              - pattern: exec.Command($CODE, ...)
              - pattern: $INTERPRETER.RunString($CODE)
              - pattern: $INTERPRETER.DoString($CODE)
              - pattern: $INTERPRETER.Eval($CODE)
          - focus-metavariable: $CODE

  - id: darner.go.unsafe-deserialization
    languages: [go]
    severity: ERROR
    message: gob is not hardened against hostile input. Decode a request as JSON, into a struct.
    pattern: gob.NewDecoder($REQUEST.Body)

  - id: darner.go.tls-disabled
    languages: [go]
    severity: ERROR
    message: The server's identity is not checked. Leave the check on, and set `RootCAs` if one is needed.
    pattern-either:
      - patterns:
          - pattern: "tls.Config{..., InsecureSkipVerify: true, ...}"
          - pattern-not: "tls.Config{..., VerifyConnection: $CHECK, ...}"
          - pattern-not: "tls.Config{..., VerifyPeerCertificate: $CHECK, ...}"
      - pattern: $CONFIG.InsecureSkipVerify = true
      - pattern: ssh.InsecureIgnoreHostKey()

  - id: darner.go.weak-hash
    languages: [go]
    severity: ERROR
    message: MD5 and SHA-1 are broken. Use SHA-256, or scrypt for passwords.
    patterns:
      - pattern-either:
          - pattern: md5.New()
          - pattern: md5.Sum(...)
          - pattern: sha1.New()
          - pattern: sha1.Sum(...)
      - pattern-not-regex: (?i)^[^/\n]*(etag|cache_?key|checksum|gravatar)(?!.*passw).*(\n(?!.*passw|}).*){0,4}

  - id: darner.go.weak-cipher
    languages: [go]
    severity: ERROR
    message: This cipher or key size is broken. Use AES-GCM, and RSA keys of 2048 bits or more.
    pattern-either:
      - pattern: des.NewCipher(...)
      - pattern: des.NewTripleDESCipher(...)
      - pattern: rc4.NewCipher(...)
      - patterns:
          - pattern: rsa.GenerateKey($RANDOM, $BITS)
          - metavariable-comparison: {metavariable: $BITS, comparison: $BITS < 2048}

  - id: darner.go.weak-random
    languages: [go]
    severity: ERROR
    message: A secret comes from a generator that can be predicted. Use `crypto/rand`.
    patterns:
      - pattern: rand.$DRAW(...)
      - metavariable-regex: {metavariable: $DRAW, regex: "^(Int[nN]|Int(31|63)n?|Uint(32|64))$"}
      - pattern-either:
          - pattern-inside: $NAME := $VALUE
          - pattern-inside: func $NAME(...) $RESULT { ... }
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)^(?!test|fake|mock)\w*((reset|session|auth|access|api|csrf|generate|make|create|new)_?token|api_?key|password|secret(_?key)?|nonce|salt|otp|session_?id)$
