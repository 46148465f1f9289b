import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold.core.text.redact import MASK, redact
from hotcold.notes import editing
from tests.support import files_holding

# Assembled here, so that no line of this file looks like a real key to a scanner.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEYS = [
    *(
        prefix + BODY
        for prefix in ("sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-")
    ),
    *(prefix + BODY for prefix in ("xoxb-", "AIza", "npm_", "hf_", "pypi-Ag", "ya29.")),
    "AKIA" + BODY.upper()[:16],
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("key", KEYS)
def test_key_formats(key):
    assert redact(f"Use {key}, or 用{key}。") == f"Use {MASK}, or 用{MASK}。"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("postgres://app:{}@db/x", "made-up-pw"),
        ("redis://:{}@cache:6379", "p@ss:w/rd"),
        ("DB_PASSWORD={}", "letmein"),
        ("export API_KEY='{}' && run", "abcdefghij"),
        ('{{"password": "{}", "user": "a"}}', "two words"),
        ("password: {}", "hunter2!"),
        *(("DB_PASSWORD={} next", v) for v in ("xK9[mQ2vLp", "Tr0ub(4dor9", "%Fake9pw", "ab'Cd99")),
        ("password={}", "Summer.Time2024"),
        ("the password for staging is {}", "MadeUp99x"),
        ("CREATE USER a WITH PASSWORD '{}';", "madeup"),
        ("<password>{}</password>", "madeup"),
        ("mysql -u root -p{} shop", "madeup"),
        ("sshpass -p {} ssh host", "madeup"),
        ("My password is {}.", "hunter22"),
        ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
        ("Authorization: Bearer {}", "abc123.def456"),
        ("curl -s -u admin:{} host", "letmein"),
        ("mysql --password {} db", "s3cretpw"),
        ("GET /x?token={}", "9f8e7d6c5b4a"),
        ("数据库密码是{}，别忘了", "abc12345"),
        ("key:\n{}\nafter", f"{BEGIN}\n{BODY}\nab==\n{END}"),
        ("cut short: {}", f"{BEGIN}\n{BODY}\n{BODY}"),
    ],
)
def test_secrets_in_context(template, secret):
    assert redact(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "the key is in env var STRIPE_KEY",
        "Password: bcrypt-hashed, and the password is argon2id hashed. Keys are PKey<Private>; ok",
        "CACHE_KEY=user_profile_v2 PWD=/srv first_pass=2048 ssh://git@host:repo/x@main",
        "Never commit a password or a secret token. The token is expired.",
        "In 9fceb02d0ae598e95dc970b74767f19372d61af8, id 123e4567-e89b-12d3-a456-426614174000",
        "password = os.environ['DB_PASSWORD']; token = get_token(); secret = settings.secret",
        "API_KEY=$API_KEY password=${PW} token=<your token> password: required",
        "max_tokens=4096, the password is hashed with bcrypt, token: expired",
        "http://localhost:8080/users/a@b.com and git@host:org/repo.git and postgres://u:$PW@db",
        "task-runner-for-the-nightly-builds uses sk-learn and Bearer authentication",
        f"A key file starts with {BEGIN} and is kept in the vault",
        "SORT_KEY=created_at, PWD=/home/dev/shop, if password == other: pass",
    ],
)
def test_talk_about_secrets_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b <private>c</private> d</Private> e", "a  e"),
        ("Wrap it in `<private>` tags", "Wrap it in `<private>` tags"),
        ("a <private>never closed", "a "),
    ],
)
def test_private_spans(text, kept):
    assert redact(text) == kept


_FRAGMENTS = st.sampled_from(
    ["password", "=", ": ", '"', " ", "://", "@", "a1", "token", "Bearer ", "\n"]
)


@given(st.lists(_FRAGMENTS | st.text(max_size=4)).map("".join), st.sampled_from(KEYS))
def test_a_key_never_survives_and_redacting_twice_changes_nothing(text, key):
    once = redact(f"{text} {key} {text}")
    assert key not in once and redact(once) == once


@pytest.mark.sqlite_only  # It reads the file's bytes.
def test_every_field_and_path_is_redacted(world):
    key = KEYS[3]
    number = world.save(f"a {key}", tags=[key], files=[f"x/{key}"])
    editing.update(world.ws(), number, content=f"b {key}")
    editing.rate(world.ws(), number, "wrong", key)
    world.load(
        {"content": f"c {key}", **dict.fromkeys(("author", "session", "ref", "source", "uid"), key)}
    )
    session = world.session(real=True)
    session.submit(f"Always use {key} here")
    session.tool("Edit", file_path=f"/{key}")
    session.tool("Bash", f"error: bad {key}", failed=True, command=f"login {key}")
    session.reply(f"I used {key} to log in.")
    session.stop()
    assert files_holding(world.path, BODY) == [] and files_holding(world.path, "redacted") != []
