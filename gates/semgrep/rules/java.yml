# python.yml explains the ids and the labels.
rules:
  - id: darner.java.shell-injection
    metadata:
      mentions: 'exec\b|"(-c|/[cC])"'
    languages: [java]
    severity: ERROR
    message: A command line is built from outside input. Give `ProcessBuilder` the program and its arguments.
    mode: taint
    options: &taint {taint_assume_safe_numbers: true, taint_assume_safe_booleans: true}
    pattern-sources:
      - &parameter
        label: INPUT
        patterns:
          - pattern-either:
              - pattern-inside: $RESULT $METHOD(..., $TYPE $P, ...) { ... }
              - pattern-inside: class $CLASS { $CLASS(..., $TYPE $P, ...) { ... } }
          - metavariable-regex: {metavariable: $TYPE, regex: "^(?!(int|long|boolean|double|Integer|Long|Connection)$)"}
          - focus-metavariable: $P
    pattern-sanitizers:
      - &harmless
        pattern-either:
          - pattern: Integer.parseInt(...)
          - pattern: Long.parseLong(...)
          - pattern: $LIST.size()
          - patterns:
              - pattern: $QUOTE(...)
              - metavariable-regex: {metavariable: $QUOTE, regex: "(?i)^[\\w.]*(quote|escape|saniti[sz]e|placeholder)\\w*$"}
    pattern-sinks:
      - requires: INPUT
        patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: Runtime.getRuntime().exec($COMMAND, ...)
                      - pattern: (Runtime $RUNTIME).exec($COMMAND, ...)
                  - pattern-not: $ANY.exec(new String[] {...}, ...)
                  - pattern-not: $ANY.exec((String[] $ARGUMENTS), ...)
              - pattern: new ProcessBuilder("=~/^(.*\/)?((ba|z)?sh|cmd(.exe)?)$/", "=~/^(-c|\/[cC])$/", $COMMAND, ...)
              - pattern: $BUILDER.command("=~/^(.*\/)?((ba|z)?sh|cmd(.exe)?)$/", "=~/^(-c|\/[cC])$/", $COMMAND, ...)
              - pattern: new String[] {"=~/^(.*\/)?((ba|z)?sh|cmd(.exe)?)$/", "=~/^(-c|\/[cC])$/", $COMMAND}
          - focus-metavariable: $COMMAND

  - id: darner.java.sql-injection
    metadata:
      mentions: '(?i)\b(select|insert|update|delete|drop|from)\s'
    languages: [java]
    severity: ERROR
    message: An SQL statement is built from outside input. Use a prepared statement with parameters.
    mode: taint
    options: *taint
    pattern-sources:
      - *parameter
      - &built
        label: BUILT
        requires: INPUT
        pattern-either:
          - pattern: $A + $B
          - pattern: String.format(...)
          - pattern: $A.formatted(...)
          - pattern: $A.concat(...)
          - pattern: (StringBuilder $BUILDER).toString()
    pattern-propagators:
      - {pattern: (StringBuilder $BUILDER).append($PART), from: $PART, to: $BUILDER}
    pattern-sanitizers: [*harmless]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern-either:
              - patterns:
                  - pattern: $DB.update($SQL, ...)
                  - metavariable-regex: {metavariable: $DB, regex: "(?i).*(jdbc|template)"}
              - patterns:
                  - pattern: $DB.$RUN($SQL, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: ^(execute(Query|Update)?|addBatch|prepare(Statement|Call)|create(Native|SQL)?Query|query(For\w+)?)$
          - pattern-regex: (?is)\A.*\b(select|insert|update|delete|drop|from)\s.*\z
          - focus-metavariable: $SQL

  - id: darner.java.path-traversal
    metadata:
      mentions: 'get(Parameter|Header|PathInfo|OriginalFilename)|@\w*(Param|PathVariable)'
    languages: [java]
    severity: ERROR
    message: A file's path comes from the request. Normalise it, and check that it stays inside the folder.
    mode: taint
    pattern-sources:
      - &request
        pattern-either:
          - pattern: $REQUEST.getParameter(...)
          - pattern: $REQUEST.getHeader(...)
          - pattern: $REQUEST.getPathInfo()
          - pattern: $UPLOAD.getOriginalFilename()
          - patterns:
              - pattern-inside: $RESULT $METHOD(..., @$BINDING(...) String $P, ...) { ... }
              - metavariable-regex: {metavariable: $BINDING, regex: "^(RequestParam|PathVariable|QueryParam|PathParam)$"}
              - focus-metavariable: $P
    pattern-sanitizers:
      - *harmless
      - pattern: $FILE.getName(...)
      - pattern: $PATH.getFileName()
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $PATH.startsWith(...)
              - pattern: $PATH.getCanonicalPath().startsWith(...)
              - pattern: $PATH.contains("..")
          - focus-metavariable: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: new $STREAM($PATH, ...)
                  - metavariable-regex: {metavariable: $STREAM, regex: "^(.*\\.)?File(InputStream|OutputStream|Reader|Writer|SystemResource)$"}
              - patterns:
                  - pattern: Files.$OPEN($PATH, ...)
                  - metavariable-regex: {metavariable: $OPEN, regex: "^(read|write|new|delete|copy|lines)"}
              - pattern: (File $PATH).delete()
          - focus-metavariable: $PATH

  - id: darner.java.template-injection
    metadata:
      mentions: 'Velocity|Template|compileInline'
    languages: [java]
    severity: ERROR
    message: A template's source is built from outside input. Keep the template fixed, and pass the value to it.
    mode: taint
    pattern-sources:
      - *parameter
      - *built
      - label: BUILT
        patterns: [*request]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern-either:
              - pattern: Velocity.evaluate($CONTEXT, $WRITER, $TAG, $SOURCE)
              - pattern: (VelocityEngine $ENGINE).evaluate($CONTEXT, $WRITER, $TAG, $SOURCE)
              - pattern: new Template($NAME, $SOURCE, $CONFIGURATION)
              - pattern: $HANDLEBARS.compileInline($SOURCE)
          - focus-metavariable: $SOURCE

  - id: darner.java.code-injection
    metadata:
      mentions: '\.(eval|evaluate|parseExpression)\b'
    languages: [java]
    severity: ERROR
    message: A string from outside is run as code. Parse it, or pick from a fixed table.
    mode: taint
    pattern-sources: [*parameter]
    pattern-sinks:
      - requires: INPUT
        patterns:
          - pattern-either:
              - pattern: (ScriptEngine $ENGINE).eval($CODE, ...)
              - pattern: $MANAGER.getEngineByName(...).eval($CODE, ...)
              - pattern: (GroovyShell $SHELL).evaluate($CODE, ...)
              - pattern: new GroovyShell(...).evaluate($CODE, ...)
              - pattern: (ExpressionParser $PARSER).parseExpression($CODE, ...)
              - pattern: (SpelExpressionParser $PARSER).parseExpression($CODE, ...)
              - pattern: new SpelExpressionParser().parseExpression($CODE, ...)
          - focus-metavariable: $CODE

  - id: darner.java.unsafe-deserialization
    languages: [java]
    severity: ERROR
    message: Deserialising objects can run any code. Read JSON into a known type, or set an `ObjectInputFilter`.
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: new ObjectInputStream(...)
              - pattern: new java.io.ObjectInputStream(...)
          - pattern-not: new ObjectInputStream(new ByteArrayInputStream($BUFFER.toByteArray()))
          - pattern-not-regex: (?s)ObjectInputStream\(.{0,400}?setObjectInputFilter
      - pattern: new XMLDecoder(...)
      - pattern: new XStream().fromXML(...)
      - pattern: SerializationUtils.deserialize(...)
      - pattern: $MAPPER.enableDefaultTyping(...)

  - id: darner.java.tls-disabled
    languages: [java]
    severity: ERROR
    message: The server's identity is not checked. Leave the check on, and load a trust store if one is needed.
    pattern-either:
      - pattern: void checkServerTrusted(...) { }
      - pattern: boolean verify(String $HOST, SSLSession $SESSION) { return true; }
      - patterns:
          - pattern: $CLIENT.$SET(($HOST, $SESSION) -> true)
          - metavariable-regex: {metavariable: $SET, regex: "(?i).*HostnameVerifier$"}
      - pattern: NoopHostnameVerifier.INSTANCE
      - pattern: new NoopHostnameVerifier()
      - pattern: TrustAllStrategy.INSTANCE
      - pattern: InsecureTrustManagerFactory.INSTANCE
      - pattern: $FACTORY.ALLOW_ALL_HOSTNAME_VERIFIER

  - id: darner.java.weak-hash
    languages: [java]
    severity: ERROR
    message: MD5 and SHA-1 are broken. Use SHA-256, or scrypt for passwords.
    patterns:
      - pattern-either:
          - pattern: MessageDigest.getInstance("=~/(?i)^(md[25]|sha-?1)$/", ...)
          - pattern: java.security.MessageDigest.getInstance("=~/(?i)^(md[25]|sha-?1)$/", ...)
          - pattern: DigestUtils.md5Hex(...)
          - pattern: DigestUtils.sha1Hex(...)
      - pattern-not-regex: (?i)^[^/*\n]*(etag|cache_?key|checksum|gravatar)(?!.*passw).*(\n(?!.*passw|\s*}).*){0,4}

  - id: darner.java.weak-cipher
    languages: [java]
    severity: ERROR
    message: This cipher or mode is broken, and plain `AES` means ECB. Use `AES/GCM/NoPadding`.
    pattern-either:
      - pattern: Cipher.getInstance("=~/(?i)^(des|rc[24]|arcfour|blowfish|aes$|aes\/ecb)/", ...)
      - pattern: javax.crypto.Cipher.getInstance("=~/(?i)^(des|rc[24]|arcfour|blowfish|aes$|aes\/ecb)/", ...)

  - id: darner.java.weak-random
    languages: [java]
    severity: ERROR
    message: A secret comes from a generator that can be predicted. Use `SecureRandom`.
    patterns:
      - pattern-either: [pattern: new Random(...), pattern: Math.random()]
      - pattern-either:
          - pattern-inside: $TYPE $NAME = $VALUE;
          - pattern-inside: $TYPE $NAME(...) { ... }
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)^(?!test|fake|mock)\w*((reset|session|auth|access|api|csrf|generate|make|create|new)_?token|api_?key|password|secret(_?key)?|nonce|salt|otp|session_?id)$
