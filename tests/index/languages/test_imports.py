"""In each project, the first file imports exactly the expected ones. The others are there to be passed over."""

import pytest

PROJECTS = {
    "python, src layout and re-exports": (
        {
            "tests/test_a.py": "import json, shop.util as u\nfrom shop import Cart, tax\n",
            "src/shop/__init__.py": "from .models import *\n",
            "src/shop/models/__init__.py": "from .cart import Cart\nfrom .user import User\n",
            "src/shop/models/cart.py": "class Cart: pass\n",
            "src/shop/models/user.py": "class User: pass\n",
            "src/shop/tax.py": "",
            "src/shop/util.py": "",
            "tools/json.py": "",
        },
        ["src/shop/__init__.py", "src/shop/models/cart.py", "src/shop/tax.py", "src/shop/util.py"],
    ),
    "python, relative and inside a function": (
        {
            "p/a/x.py": "from . import y\nfrom .....far import z\n"
            "class C:\n def f(self):\n  if 1:\n   from ..b import g\n",
            "p/a/y.py": "",
            "p/b.py": "def g(): pass\n",
        },
        ["p/a/y.py", "p/b.py"],
    ),
    "python, the nearer of two projects": (
        {"two/tests/t.py": "import app.db\n", "one/app/db.py": "", "two/app/db.py": ""},
        ["two/app/db.py"],
    ),
    "python, re-exports in a circle": (
        {"a.py": "from b import x\n", "b.py": "from c import *\n", "c.py": "from b import *\n"},
        ["b.py"],
    ),
    "javascript": (
        {
            "src/a.js": "import b from './b'; const c = require('../lib'); import('./d.mjs'); "
            "require('react'); f('./e')",
            **dict.fromkeys(["src/b.jsx", "lib/index.js", "src/d.mjs", "src/e.js"], ""),
        },
        ["lib/index.js", "src/b.jsx", "src/d.mjs"],
    ),
    "typescript, inherited path aliases and a barrel": (
        {
            "apps/web/a.ts": "import { Button } from '@ui/kit'; import './b.js';",
            "apps/web/b.ts": "",
            "apps/web/tsconfig.json": '{ // shared\n "extends": "../../config/base", }',
            "config/base.json": '{"compilerOptions": {"baseUrl": "..", "paths": {"@ui/*": ["none/*", "libs/ui/*"]}}}',
            "libs/ui/kit/index.ts": "export * from './button'; export { Menu } from './menu';",
            "libs/ui/kit/button.tsx": "export const Button = () => null;",
            "libs/ui/kit/menu.tsx": "export const Menu = () => null;",
        },
        ["apps/web/b.ts", "libs/ui/kit/button.tsx", "libs/ui/kit/index.ts"],
    ),
    "typescript, one alias in two projects": (
        {
            "two/src/a.ts": "import '@/db';",
            **dict.fromkeys(["one/src/db.ts", "two/src/db.ts"], ""),
            **dict.fromkeys(
                ["one/tsconfig.json", "two/tsconfig.json"], '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}'
            ),
        },
        ["two/src/db.ts"],
    ),
    "typescript, workspace packages and broken manifests": (
        {
            "app/a.ts": "import '@shop/core'; import '@shop/core/money';",
            "app/tsconfig.json": '{"extends": "./tsconfig.json", "compilerOptions": {"paths": 3}}',
            "app/package.json": "{not json",
            "core/package.json": '{"name": "@shop/core", "main": "dist/index.js", "exports": {"./*": "./dist/*.js"}}',
            "core/src/index.ts": "",
            "core/src/money.ts": "",
        },
        ["core/src/index.ts", "core/src/money.ts"],
    ),
    "go": (
        {
            "cmd/main.go": 'package main\nimport ("fmt"; "example.test/shop/cart")\nfunc main() { cart.New(); help() }',
            "cmd/help.go": "package main\nfunc help() {}",
            "go.mod": "module example.test/shop\n",
            "cart/cart.go": "package cart\nfunc New() {}",
            "cart/unused.go": "package cart\nfunc Unused() {}",
            "cart/cart_test.go": "package cart\nfunc help() {}",
        },
        ["cart/cart.go", "cmd/help.go"],
    ),
    "rust": (
        {
            "app/src/cart/mod.rs": "mod line; use crate::{tax::{self, Rate}, db as d}; "
            "use shop_core::Money; use std::fmt;",
            **dict.fromkeys(["app/src/main.rs", "app/src/cart/line.rs", "app/src/tax.rs", "app/src/db/mod.rs"], ""),
            "core/Cargo.toml": '[package]\nname = "shop-core"\n',
            "core/src/lib.rs": "mod money; pub use money::Money;",
            "core/src/money.rs": "pub struct Money;",
        },
        ["app/src/cart/line.rs", "app/src/db/mod.rs", "app/src/tax.rs", "core/src/lib.rs", "core/src/money.rs"],
    ),
    "rust, super": (
        {"src/a/b.rs": "use super::c::D;", "src/a/c.rs": "", "src/a.rs": "", "src/lib.rs": ""},
        ["src/a/c.rs"],
    ),
    "java": (
        {
            "t/CartTest.java": "package s; import s.pay.*; import static s.u.Tax.rate; "
            "class CartTest { Cart c; Card d; }",
            "m/Cart.java": "package s; class Cart {}",
            "m/Unused.java": "package s; class Unused {}",
            "m/Card.java": "package s.pay; class Card {}",
            "m/Cash.java": "package s.pay; class Cash {}",
            "m/Tax.java": "package s.u; class Tax { static int rate() {} }",
        },
        ["m/Card.java", "m/Cart.java", "m/Tax.java"],
    ),
    "kotlin, with java": (
        {
            "App.kt": "package s\nimport s.u.roundUp\nimport s.pay.Card as C\nfun main() {}\n",
            "Maths.kt": "package s.u\nfun roundUp() = 1\n",
            "Other.kt": "package s.u\nfun other() = 1\n",
            "Card.java": "package s.pay; class Card {}",
        },
        ["Card.java", "Maths.kt"],
    ),
    "c#": (
        {
            "T.cs": "using Shop.Pay;\nusing R = Shop.U.Tax;\nnamespace Shop.Tests;\nclass T { Cart a; Card b; }",
            "Cart.cs": "namespace Shop { class Cart {} }",
            "Card.cs": "namespace Shop.Pay; class Card {}",
            "Cash.cs": "namespace Shop.Pay; class Cash {}",
            "Tax.cs": "namespace Shop.U; class Tax {}",
        },
        ["Card.cs", "Cart.cs", "Tax.cs"],
    ),
    "ruby": (
        {
            "spec/a_spec.rb": "require 'shop/cart'\nrequire_relative '../tools/seed'\nrequire 'json'\nLineItem.new\n",
            **dict.fromkeys(["lib/shop/cart.rb", "tools/seed.rb", "app/models/line_item.rb", "app/models/user.rb"], ""),
        },
        ["app/models/line_item.rb", "lib/shop/cart.rb", "tools/seed.rb"],
    ),
    "php": (
        {
            "a.php": "<?php namespace S; use S\\Pay\\{Card, Cash as C}; require_once __DIR__ . '/boot.php'; new Cart;",
            "boot.php": "<?php",
            "src/Cart.php": "<?php namespace S; class Cart {}",
            "src/Card.php": "<?php namespace S\\Pay; class Card {}",
            "src/Cash.php": "<?php namespace S\\Pay; class Cash {}",
            "src/Gift.php": "<?php namespace S\\Pay; class Gift {}",
        },
        ["boot.php", "src/Card.php", "src/Cart.php", "src/Cash.php"],
    ),
    "c": (
        {
            "src/a.c": '#include "util.h"\n#include <stdio.h>\n',
            **dict.fromkeys(["src/util.h", "src/util.c", "other/util.h", "other/util.c"], ""),
        },
        ["src/util.c", "src/util.h"],
    ),
    "c++": (
        {"test/a.cc": "#include <shop/cart.hpp>\n", "include/shop/cart.hpp": "", "src/cart.cpp": ""},
        ["include/shop/cart.hpp", "src/cart.cpp"],
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_imports_lead_to_files(index_of, name):
    files, expected = PROJECTS[name]
    importer = next(iter(files))

    index = index_of(files)

    assert sorted(index.imports(importer)) == expected
    assert importer in index.importers(expected[0])
