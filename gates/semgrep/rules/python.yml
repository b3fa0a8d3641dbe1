# An id is darner.LANGUAGE.RULE[.VARIANT]; findings show RULE.
# INPUT marks a value from outside the function, and BUILT a string that was put together from one.
# Following values is slow, so such a rule gets only the files that hold its `mentions` pattern.
rules:
  - id: darner.python.shell-injection
    metadata:
      mentions: 'system|popen|get(status)?output|shell\s*=|subprocess_shell|exec_command|["'']-c["'']'
    languages: [python]
    severity: ERROR
    message: A shell command is built from outside input. Pass a list of arguments, without a shell.
    mode: taint
    options: &taint {taint_assume_safe_numbers: true, taint_assume_safe_booleans: true}
    pattern-sources:
      - &parameter
        label: INPUT
        patterns:
          - pattern-either:
              - pattern-inside: "def $F(..., $P, ...): ..."
              - pattern-inside: "def $F(..., *$P, ...): ..."
          - metavariable-regex: {metavariable: $P, regex: "^(?!(self|cls|tmp_path|tmpdir)$)"}
          - focus-metavariable: $P
      - &outside
        label: INPUT
        pattern-either:
          - pattern: kwargs
          - pattern: input(...)
          - pattern: sys.argv
          - pattern: sys.stdin
          - pattern: $PARSER.parse_args(...)
          - pattern: flask.request
          - pattern: request.$FIELD
          - pattern: self.request
          - pattern: $STREAM.read(...)
          - pattern: $SOCKET.recv(...)
          - pattern: $RESPONSE.json()
          - pattern: json.load(...)
      - label: INPUT
        pattern-either:
          - pattern: os.environ
          - pattern: os.getenv(...)
          - pattern: os.listdir(...)
          - pattern: os.walk(...)
          - pattern: glob.glob(...)
      - label: INPUT
        patterns:
          - pattern: self.$FIELD
          - metavariable-regex: {metavariable: $FIELD, regex: "^[a-z_]"}
    pattern-sanitizers:
      - pattern: shlex.quote(...)
      - pattern: shlex.join(...)
      - pattern: pipes.quote(...)
      - pattern: map(shlex.quote, ...)
      - pattern: (shlex.quote(...) for $X in $XS)
      - pattern: "[shlex.quote(...) for $X in $XS]"
      - &harmless
        pattern-either:
          - pattern: int(...)
          - pattern: float(...)
          - pattern: len(...)
          - patterns:
              - pattern-either: [pattern: "$TABLE[$KEY]", pattern: $TABLE.get(...)]
              - metavariable-regex: {metavariable: $TABLE, regex: "^_?[A-Z][A-Z_]+$"}
      - &allow-listed
        patterns:
          - pattern-either:
              - pattern-inside: |
                  if $V not in $ALLOWED:
                    raise ...
                  ...
              - pattern-inside: |
                  if $V in $ALLOWED:
                    ...
              - pattern-inside: |
                  assert $V in $ALLOWED
                  ...
          - pattern: $V
    pattern-sinks:
      - requires: INPUT
        patterns:
          - pattern-either:
              - pattern: os.system($COMMAND)
              - pattern: os.popen($COMMAND, ...)
              - pattern: subprocess.getoutput($COMMAND, ...)
              - pattern: subprocess.getstatusoutput($COMMAND, ...)
              - pattern: subprocess.$RUN($COMMAND, ..., shell=True, ...)
              - pattern: subprocess.$RUN(..., args=$COMMAND, shell=True, ...)
              - pattern: $CLIENT.exec_command($COMMAND, ...)
              - pattern: asyncio.create_subprocess_shell($COMMAND, ...)
              - patterns:
                  - pattern: subprocess.$RUN(["$SHELL", "-c", $COMMAND, ...], ...)
                  - metavariable-regex: {metavariable: $SHELL, regex: "^(.*/)?(ba|z|da)?sh$"}
          - focus-metavariable: $COMMAND

  - id: darner.python.sql-injection
    metadata:
      mentions: 'execute|exec_driver|\braw\s*\(|fetch(row|val)|read_sql|sqlalchemy|RawSQL'
    languages: [python]
    severity: ERROR
    message: An SQL statement is built from outside input. Pass the values as parameters.
    mode: taint
    options: *taint
    pattern-sources:
      - *parameter
      - *outside
      - label: INPUT
        patterns:
          - pattern: self.$FIELD
          - metavariable-regex:
              metavariable: $FIELD
              regex: ^(?!.*(table|schema|col|field|db|sql|query|prefix|conn|meta|clause|placeholder))[a-z]
          - pattern-not-inside: self.$FIELD(...)
      - &built
        label: BUILT
        requires: INPUT
        pattern-either:
          - pattern: f"...{$X}..."
          - pattern: $A + $B
          - pattern: $A % $B
          - pattern: $A.format(...)
          - pattern: '"...".join(...)'
    pattern-sanitizers:
      - *harmless
      - *allow-listed
      - pattern: '("..." for $X in $XS)'
      - pattern: '["..." for $X in $XS]'
      - patterns:
          - pattern: $QUOTE(...)
          - metavariable-regex: {metavariable: $QUOTE, regex: "(?i)^([\\w.]*\\.)?_?(\\w*quote\\w*|escape\\w*|qn|Identifier|Literal|Placeholder)$"}
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern-either:
              - patterns:
                  - pattern: $DB.$RUN($SQL, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: ^(execute|executemany|executescript|exec_driver_sql|execute_sql|raw|fetch(row|val)|read_sql(_query)?)$
              - pattern: sqlalchemy.text($SQL)
              - pattern: RawSQL($SQL, ...)
          # Other things have an `execute` too, so the file must hold some SQL.
          - pattern-regex: (?is)\A.*["']\s*(select|insert|update|delete|drop|create|alter|with|pragma)\s.*\z
          - focus-metavariable: $SQL

  - id: darner.python.path-traversal
    metadata:
      mentions: 'request\s*\.|@.*\.(route|get|post|put|delete)\b|import.*request'
    languages: [python]
    severity: ERROR
    message: A file's path comes from the request. Keep only its last part, or check that it stays inside the folder.
    mode: taint
    options: *taint
    pattern-sources:
      - patterns:
          - pattern-either: [pattern: request.$FIELD, pattern: flask.request.$FIELD, pattern: self.request.$FIELD]
          - metavariable-regex:
              metavariable: $FIELD
              regex: ^(args|form|values|json|get_json|files|cookies|headers|GET|POST|FILES|data|query|query_params|path_params|match_info)$
      - patterns:
          - pattern-inside: |
              @$APP.$VERB("$ROUTE", ...)
              def $VIEW(..., $P, ...):
                ...
          - metavariable-regex: {metavariable: $VERB, regex: "^(route|get|post|put|delete)$"}
          - metavariable-regex: {metavariable: $ROUTE, regex: "^/(?!.*<(int|uuid):)"}
          - metavariable-regex: {metavariable: $P, regex: "^(?!(self|request|settings|config|db|user)$)"}
          - focus-metavariable: $P
    pattern-sanitizers:
      - *harmless
      - *allow-listed
      - pattern: os.path.basename(...)
      - pattern: $PATH.name
      - patterns:
          - pattern: $CHECK(...)
          - metavariable-regex: {metavariable: $CHECK, regex: "(?i)^[\\w.]*(secure|safe|saniti[sz]e|validate)\\w*$"}
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $PATH.is_relative_to(...)
              - pattern: $PATH.relative_to(...)
              - pattern: $PATH.startswith(...)
              - pattern: str($PATH).startswith(...)
              - pattern: $PATH.parents
              - pattern: os.path.commonpath([..., $PATH, ...])
          - focus-metavariable: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: open($PATH, ...)
              - pattern: flask.send_file($PATH, ...)
              - pattern: send_file($PATH, ...)
              - pattern: FileResponse($PATH, ...)
              - pattern: os.remove($PATH)
              - pattern: os.unlink($PATH)
              - pattern: shutil.rmtree($PATH, ...)
              - pattern: $UPLOAD.save($PATH)
              - pattern: $PATH.open(...)
              - pattern: aiofiles.open($PATH, ...)
              - pattern: $PATH.read_text(...)
              - pattern: $PATH.read_bytes()
              - pattern: $PATH.write_text(...)
              - pattern: $PATH.write_bytes(...)
              - pattern: $PATH.unlink(...)
          - focus-metavariable: $PATH

  - id: darner.python.path-traversal.tar
    languages: [python]
    severity: ERROR
    message: A tar archive can write outside the folder. Pass `filter="data"`.
    patterns:
      - pattern-either:
          - pattern: tarfile.open(...).extractall(...)
          - patterns:
              - pattern: $TAR.extractall(...)
              - pattern-either:
                  - pattern-inside: |
                      with tarfile.open(...) as $TAR:
                        ...
                  - pattern-inside: |
                      $TAR = tarfile.open(...)
                      ...
      - pattern-not: $ANY.extractall(..., filter=$FILTER, ...)
      - pattern-not: $ANY.extractall(..., members=$MEMBERS, ...)

  - id: darner.python.template-injection
    metadata:
      mentions: 'jinja|mako|django|from_string|render_template_string'
    languages: [python]
    severity: ERROR
    message: A template's source is built from outside input. Keep the template fixed, and pass the value to it.
    mode: taint
    pattern-sources:
      - *parameter
      - *built
      - label: BUILT
        pattern-either: [pattern: flask.request, pattern: request.$FIELD]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern-either:
              - pattern: jinja2.Template($SOURCE, ...)
              - pattern: mako.template.Template($SOURCE, ...)
              - pattern: django.template.Template($SOURCE, ...)
              - pattern: jinja2.Environment(...).from_string($SOURCE, ...)
              - patterns:
                  - pattern: $ENVIRONMENT.from_string($SOURCE, ...)
                  - metavariable-regex: {metavariable: $ENVIRONMENT, regex: "(?i).*(env|jinja)"}
          - focus-metavariable: $SOURCE
      - requires: INPUT or BUILT
        patterns:
          - pattern-either:
              - pattern: flask.render_template_string($SOURCE, ...)
              - pattern: render_template_string($SOURCE, ...)
          - focus-metavariable: $SOURCE

  - id: darner.python.code-injection
    languages: [python]
    severity: ERROR
    message: A computed string is run as code. Parse it instead, for example with `ast.literal_eval` or `json`.
    patterns:
      - pattern-either:
          - pattern: eval($CODE, ...)
          - pattern: exec($CODE, ...)
          - pattern: builtins.eval($CODE, ...)
          - pattern: builtins.exec($CODE, ...)
      - pattern-not: $RUN("...", ...)
      - pattern-not: eval(repr(...), ...)

  - id: darner.python.unsafe-deserialization
    languages: [python]
    severity: ERROR
    message: Loading this format can run any code. Use JSON, or `yaml.safe_load`.
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: pickle.load(...)
              - pattern: pickle.loads(...)
              - pattern: pickle.Unpickler(...)
              - pattern: cPickle.loads(...)
              - pattern: dill.load(...)
              - pattern: dill.loads(...)
              - pattern: marshal.load(...)
              - pattern: marshal.loads(...)
              - pattern: jsonpickle.decode(...)
          - pattern-not: $MODULE.loads($MODULE.dumps(...), ...)
          - pattern-not:
              patterns:
                - pattern: $MODULE.loads($DATA, ...)
                - pattern-inside: |
                    $DATA = $MODULE.dumps(...)
                    ...
          - pattern-not-inside: |
              $MODULE.dump(...)
              ...
              $MODULE.load(...)
      - patterns:
          - pattern-either:
              - pattern: pandas.read_pickle($FILE, ...)
              - pattern: joblib.load($FILE, ...)
              - pattern: cloudpickle.loads($FILE, ...)
          - metavariable-regex: {metavariable: $FILE, regex: "(?i).*(upload|request|response|body|payload|url|BytesIO)"}
      - pattern: yaml.unsafe_load(...)
      - pattern: yaml.unsafe_load_all(...)
      - pattern: numpy.load(..., allow_pickle=True, ...)
      - pattern: torch.load(..., weights_only=False, ...)
      - patterns:
          - pattern-either: [pattern: yaml.load(...), pattern: yaml.load_all(...)]
          - pattern-inside: |
              import yaml
              ...
          - pattern-not-inside: |
              yaml = $PARSER(...)
              ...
          - pattern-either:
              - pattern: $LOAD($STREAM)
              - patterns:
                  - pattern-either: [pattern: "$LOAD($STREAM, $LOADER)", pattern: "$LOAD(..., Loader=$LOADER)"]
                  - metavariable-regex: {metavariable: $LOADER, regex: "^(yaml\\.)?C?(Unsafe|Full)?Loader$"}

  - id: darner.python.tls-disabled
    languages: [python]
    severity: ERROR
    message: The server's certificate is not checked. Leave the check on, and name a CA bundle if one is needed.
    pattern-either:
      - patterns:
          - pattern: $CALL(..., verify=False, ...)
          - metavariable-regex:
              metavariable: $CALL
              regex: (?s)^(.*\.)?(get|post|put|patch|delete|head|options|request|send|stream|client|resource|\w*Client|\w*Session)$
      - patterns:
          - pattern: $SESSION.verify = False
          - pattern-not: self.verify = False
      - pattern: ssl._create_unverified_context
      - pattern: $CONTEXT.verify_mode = ssl.CERT_NONE
      - pattern: $CALL(..., cert_reqs=ssl.CERT_NONE, ...)
      - pattern: $CALL(..., cert_reqs="CERT_NONE", ...)
      - pattern: $CONTEXT.check_hostname = False
      - pattern: aiohttp.TCPConnector(..., ssl=False, ...)
      - pattern: aiohttp.TCPConnector(..., verify_ssl=False, ...)

  - id: darner.python.weak-hash
    languages: [python]
    severity: ERROR
    message: MD5 and SHA-1 are broken. Use SHA-256, scrypt for passwords, or say `usedforsecurity=False`.
    patterns:
      - pattern-either:
          - pattern: hashlib.md5(...)
          - pattern: hashlib.sha1(...)
          - pattern: hashlib.new("=~/(?i)^(md[45]|sha-?1)$/", ...)
          - pattern: cryptography.hazmat.primitives.hashes.MD5()
          - pattern: Crypto.Hash.MD5.new(...)
      - pattern-not: $HASH(..., usedforsecurity=False, ...)
      # Code that names a use for which collisions do no harm.
      - pattern-not-regex: (?i)^[^#\n]*(etag|cache_?key|checksum|gravatar)(?!.*passw).*(\n(?!.*passw|\s*def ).*){0,4}

  - id: darner.python.weak-cipher
    languages: [python]
    severity: ERROR
    message: This cipher, mode or key size is broken. Use AES-GCM, and RSA keys of 2048 bits or more.
    pattern-either:
      - patterns:
          - pattern: $CIPHER.new(...)
          - metavariable-regex: {metavariable: $CIPHER, regex: "^(.*\\.)?(DES|DES3|ARC2|ARC4|Blowfish)$"}
      - pattern: $CIPHER.new(..., $CIPHER.MODE_ECB, ...)
      - pattern: cryptography.hazmat.primitives.ciphers.modes.ECB()
      - patterns:
          - pattern: algorithms.$CIPHER(...)
          - metavariable-regex: {metavariable: $CIPHER, regex: "^(TripleDES|ARC4|Blowfish|IDEA)$"}
      - patterns:
          - pattern-either:
              - pattern: $RSA.generate_private_key(..., key_size=$BITS, ...)
              - pattern: RSA.generate($BITS, ...)
          - metavariable-comparison: {metavariable: $BITS, comparison: $BITS < 2048}

  - id: darner.python.weak-random
    languages: [python]
    severity: ERROR
    message: A secret comes from a generator that can be predicted. Use the `secrets` module.
    patterns:
      - pattern: random.$DRAW(...)
      - metavariable-regex: {metavariable: $DRAW, regex: "^(random|randint|randrange|choices?|sample|getrandbits|randbytes)$"}
      - pattern-either:
          - pattern-inside: $NAME = $VALUE
          - pattern-inside: "def $NAME(...): ..."
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)^(?!test|fake|mock)\w*((reset|session|auth|access|api|csrf|generate|make|create|new)_?token|api_?key|password|secret(_?key)?|nonce|salt|otp|session_?id)$
