"""Keys that are meant to be shipped to every visitor, told from secret ones by where they stand."""

import re

from gates.secrets.detectors import Secret, claims_in

_NEARBY_LINES = 8
# Google uses one format for browser keys and for keys that are billed, such as Gemini's.
_GOOGLE_CLIENT_FILE = re.compile(
    r"(?:^|/)(?:google-services\.json|GoogleService-Info[\w-]*\.plist|firebase_options\.dart)$"
)
_GOOGLE_CLIENT_LINE = re.compile(
    r"firebase|googleapis\.com/maps/api/(?:js|staticmap)|google\.com/maps/embed|GMSServices|geo\.API_KEY", re.IGNORECASE
)
_FIREBASE_CONFIG = re.compile(
    r"authDomain|messagingSenderId|\.firebase(?:app|io)\.com|firebaseConfig|initializeApp|\d:web:|geo\.API_KEY"
)
_API_KEY = re.compile(r"""(?:^|[\s{,("':])(?:apiKey|value)["']?\s*[:=]\s*["'`]?$""")
_SEARCH_WIDGET = re.compile(r"docsearch|\balgolia\W{0,2}\s*[:=]\s*\{", re.IGNORECASE)
# Bundlers copy variables with these prefixes into the page.
_BUNDLED = re.compile(r"\b(?:(?:NEXT|NUXT|EXPO)_PUBLIC|PUBLIC|VITE|REACT_APP|VUE_APP|GATSBY)_\w+\W*$")
_PRIVATE_NAME = re.compile(r"secret|private|passw|admin|service|server|write|gemini", re.IGNORECASE)
# Stripe, Mapbox, PostHog, Supabase and Datadog mark their public keys.
_PUBLIC_PREFIX = re.compile(r"pk_(?:live|test)_|pk\.eyJ|phc_|sb_publishable_|pub[0-9a-f]{32}$")


def is_public(secret: Secret, path: str, lines: list[str], number: int) -> bool:
    """Tell whether the key on line `number` of a file is public by design."""
    if _PUBLIC_PREFIX.match(secret.value) or re.search(rb'"role"\s*:\s*"anon"', claims_in(secret.value)):
        return True
    before = lines[number - 1].partition(secret.value)[0][-80:]
    name = re.findall(r"[\w.-]+", before)[-1:]
    if _PRIVATE_NAME.search("".join(name)):
        return False
    nearby = "\n".join(lines[max(0, number - 1 - _NEARBY_LINES) : number + _NEARBY_LINES])
    is_api_key = _API_KEY.search(before) is not None
    if secret.kind == "Google API key":
        return bool(
            _GOOGLE_CLIENT_FILE.search(path)
            or _GOOGLE_CLIENT_LINE.search(before)
            or (is_api_key and _FIREBASE_CONFIG.search(nearby))
            or (_BUNDLED.search(before) and "MAPS" in before)
        )
    if secret.rule != "assigned-secret":
        return False
    return bool(_BUNDLED.search(before) or (is_api_key and _SEARCH_WIDGET.search(nearby)))
