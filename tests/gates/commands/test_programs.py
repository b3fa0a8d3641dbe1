import pytest

from gates.commands.programs import classify, purpose_of_name
from gates.commands.shell import calls

COMMANDS = {
    "test": """pytest -x; python -m unittest; python manage.py test; tox -e py312,lint; nox; hatch test; poe test
        bun test; deno test; npx playwright test; npx ava; c8 -r html node --test; nyc --reporter lcov _mocha
        node --experimental-vm-modules node_modules/jest/bin/jest.js; yarn test; npm t; npm run coverage
        pnpm --filter web test:unit; yarn workspace web test; make unit; make check; just test; node test/all.js
        gotestsum; go run gotest.tools/gotestsum@latest; cargo +nightly llvm-cov; ${{ env.CARGO }} test
        ./mvnw -B verify; ./gradlew :core:test; bundle exec rspec; bundle exec rake; ruby -Itest test/a_test.rb
        php -d x=1 vendor/bin/phpunit; composer test; ctest; dotnet test; ./scripts/run_tests.sh""",
    "check": """ruff check .; ruff format --check; uvx black --diff .; poetry run mypy; tox -e lint; nox -s typing
        npx tsc --noEmit; pnpm eslint .; prettier --check .; npm run test:lint; yarn format:check; go vet ./...
        test -z "$(gofmt -l .)"; cargo fmt --all -- --check; cargo clippy; mvn spotless:check; rubocop
        vendor/bin/phpstan analyse; dotnet format --verify-no-changes; git diff --exit-code; pre-commit run -a""",
    "build": """tsc -p .; npm run build; go build ./...; cargo test --no-run; mvn package -DskipTests; make -j 4
        ./configure; cmake --build build; python setup.py build_ext -i; dotnet build; turbo run build""",
    "install": """python -m pip install pytest; uv pip install tox; uv tool install tox; uv sync; tox --notest; yarn
        npm --prefix web ci; pnpm i; npx playwright install; sudo apt-get install jq; go mod download; bundle
        composer install; python -mpip install tox; dotnet restore; make install-deps""",
    "fix": """ruff check --fix; black .; eslint --fix .; prettier -w .; gofmt -s -w .; cargo fmt; npm run lint:fix""",
    "publish": """twine upload dist/*; npm publish; npx semantic-release; cargo publish; mvn deploy; git push
        codecov; gem push a.gem; npm run release""",
    "other": """echo run mocha; coverage report; pytest --version; rm -rf build; env; test -f a; tsc --watch; A=1""",
    "unknown": """frobnicate; python tools/latest.py; python -c 'import pytest'; npm run x""",
}


@pytest.mark.parametrize("purpose", COMMANDS)
def test_a_command_has_its_purpose(purpose):
    found = {" ".join(call.words): classify(call).purpose for call in calls(COMMANDS[purpose])}
    assert found == dict.fromkeys(found, purpose)
    assert len(found) > 3


def test_a_program_says_where_its_arguments_start_and_what_it_would_fetch():
    python, rust = map(classify, calls("A=1 uv run --locked --extra x pytest -q; cargo +beta nextest run a"))
    assert (python.name, python.ecosystem, python.start, python.arguments_start) == ("pytest", "python", 6, 7)
    assert python.fetches == "uv sync --locked --extra x"
    assert (rust.name, rust.arguments_start, rust.fetches) == ("cargo nextest run", 4, "cargo fetch")


@pytest.mark.parametrize(
    ("name", "purpose"),
    [
        ("Run the unit tests", "test"),
        ("Build and test", "test"),
        ("test:format", "check"),
        ("checkTypes", "check"),
        ("build:types", "build"),
        ("build:docs", "other"),
        ("Install test dependencies", "install"),
        ("Upload coverage", "publish"),
        ("test:watch", "other"),
        ("pretest", "unknown"),
        ("latest", "unknown"),
    ],
)
def test_a_name_says_what_a_task_is_for(name, purpose):
    assert purpose_of_name(name) == purpose
