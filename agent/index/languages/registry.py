from agent.index.languages.base import IndexedLanguage
from agent.index.languages.c import CPP, C
from agent.index.languages.go import GO
from agent.index.languages.javascript import JAVASCRIPT, TYPESCRIPT
from agent.index.languages.namespaces import CSHARP, JAVA, KOTLIN, PHP
from agent.index.languages.python import PYTHON
from agent.index.languages.ruby import RUBY
from agent.index.languages.rust import RUST

LANGUAGES: dict[str, IndexedLanguage] = {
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
