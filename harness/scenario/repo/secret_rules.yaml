# Rules in Kingfisher's format, for what its own rules pass over.
rules:
  - name: An Anthropic key or OAuth token of any kind
    id: harness.anthropic
    pattern: '\b(sk-ant-[a-z]{2,10}[0-9]{2}-[A-Za-z0-9_-]{32,})'
    min_entropy: 0.1
    confidence: medium

  - name: A random string that is assigned to a name such as SECRET_KEY, or is its default
    id: harness.quoted
    pattern: |
      (?xi)
      (?: secret | password | passwd | (?:\b|_|access|api|auth|refresh|session) token
        | (?:secret|access|api|auth|private|signing|encryption) [_-]? key )
      (?: ["']? \]? [\x20\t]{0,20} (?: = | : | := | => | \|\| | \?\? ) | ["'], (?: \x20? default= )? )
      [\x20\t]{0,20}
      b? ["'] ([^\s"'\\]{16,200}) ["']
    min_entropy: 3.5
    pattern_requirements:
      min_digits: 2
    confidence: medium

  - name: The same with no quotes, as in YAML, INI or a shell script
    id: harness.unquoted
    pattern: |
      (?xi)
      (?: secret | password | passwd | (?:\b|_|access|api|auth|refresh|session) token
        | (?:secret|access|api|auth|private|signing|encryption) [_-]? key )
      [\x20\t]{0,20} [=:] [\x20\t]{0,20}
      ([A-Z0-9+/_-]{20,200}={0,2}) [\x20\t]* (?: [\r\n\#] | $ )
    min_entropy: 3.5
    pattern_requirements:
      min_digits: 2
    confidence: medium

  - name: A bearer token, as in a curl command or a recorded request
    id: harness.bearer
    pattern: '\bBearer\x20([A-Za-z0-9._~+/-]{24,500}={0,2})(?:[^A-Za-z0-9._~+/=-]|$)'
    min_entropy: 3.5
    pattern_requirements:
      min_digits: 2
    confidence: medium

  # Kingfisher's rule misses a key that comes after another BEGIN marker, as in code that tests for one.
  - name: A private key
    id: harness.private-key
    pattern: '(-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-[^-])+-----END)'
    min_entropy: 0.1
    confidence: medium
