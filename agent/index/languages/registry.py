from agent.index.languages.base import Language
from agent.index.languages.c import CPP, C
from agent.index.languages.csharp import CSHARP
from agent.index.languages.go import GO
from agent.index.languages.java import JAVA
from agent.index.languages.javascript import JAVASCRIPT, TYPESCRIPT
from agent.index.languages.kotlin import KOTLIN
from agent.index.languages.php import PHP
from agent.index.languages.python import PYTHON
from agent.index.languages.ruby import RUBY
from agent.index.languages.rust import RUST

LANGUAGES: dict[str, Language] = {
    "python": PYTHON,
    "javascript": JAVASCRIPT,
    "typescript": TYPESCRIPT,
    "tsx": TYPESCRIPT,
    "go": GO,
    "rust": RUST,
    "java": JAVA,
    "kotlin": KOTLIN,
    "csharp": CSHARP,
    "ruby": RUBY,
    "php": PHP,
    "c": C,
    "cpp": CPP,
}
"""By the name of the grammar in `gates.grammars`."""
