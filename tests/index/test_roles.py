from agent.index.roles import Role, assign_roles


def test_roles():
    expected = {
        "shop/cart.py": Role.SOURCE,
        "shop/vendor/models.py": Role.SOURCE,
        "shop/test/client.py": Role.SOURCE,
        "src/main/java/com/example/Cart.java": Role.SOURCE,
        "App/Cart.swift": Role.SOURCE,
        "tests/test_cart.py": Role.TEST,
        "tests/helpers.py": Role.TEST_SUPPORT,
        "examples/checkout.py": Role.EXAMPLE,
        "docs/cart.md": Role.DOCS,
        "shop/templates/cart.html": Role.TEXT,
        "shop/static/js/vendor/jquery.js": Role.FOREIGN,
        "package-lock.json": Role.FOREIGN,
    }

    assert assign_roles(expected) == expected
