"""The forms in which people paste a secret, and what only looks like one. `§` marks the value."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotcold.core.text.redact import MASK, redact

RANDOM = "q7Zp" + "2mVx9Lk4" + "Rt8Wb3Nc"
HEX = "5f1c" + "9a0be47d" * 3 + "22c8"
CHOSEN = "Winter" + "2031"
WORD = "open" + "sesame"

# Forms that make a secret even of a plain word.
FIRM = [
    "SMTP_PASSWORD_STAGING=§",
    "PGPASSWORD=§ psql",
    "MYSQL_PWD=§",
    "environ['MAIL_PASSWORD'] = '§'",
    'getenv("MAIL_PASSWORD", "§")',
    'pw = os.environ.get("MAIL_PASSWORD") or "§"',
    'password = os.getenv("PW", "§")',
    "const password = process.env.PW || '§';",
    'db_password: Optional[str] = "§"',
    'let password: &str = "§";',
    'var password string = "§"',
    'char password[] = "§";',
    'Dim password As String = "§"',
    'password := []byte("§")',
    'password = SecretStr("§")',
    'password <- "§"',
    "'password' => '§',",
    '$password = ConvertTo-SecureString "§" -AsPlainText',
    'password\t\t            = "§"',
    'if password == "§":',
    'source.setPassword("§");',
    'builder.password("§").build()',
    "define('MAIL_PASSWORD', '§');",
    "- name: MAIL_PASSWORD\n  value: §",
    '{"name": "MAIL_PASSWORD", "value": "§"}',
    '{\\"password\\": \\"§\\"}',
    'variable "db_password" {\n  type = string\n  default = "§"\n}',
    'parser.add_argument("--password", default="§")',
    '<add key="MailPassword" value="§"/>',
    "<db.password>§</db.password>",
    "<Password><![CDATA[§]]></Password>",
    "<key>Password</key>\n<string>§</string>",
    '<property name="password">§</property>',
    "ENV MAIL_PASSWORD §",
    "MAIL_PASSWORD: §",
    "MAIL_PASSWORD: ${PW:-§}",
    "Server=db;Password=§;User Id=app",
    "jdbc:mysql://db/shop?password=§&ssl=true",
    "requirepass §",
    '#define WIFI_PASSWORD "§"',
    'config.get("password", fallback="§")',
    'password = (\n    "§"\n)',
    "password:\n  value: §",
    "password: !!str §",
    "MAIL_PASSWORD=\\\n§",
    "MAIL_PASSWORD= §",
    'MAIL_PASSWORD= "§"',
    'password\xa0=\xa0"§"',
    "ＰＡＳＳＷＯＲＤ=§",
    "db:15432:shop:app:§",
    'the password is "§"',
    "podman login quay.example -u me -p §",
    "az login -u me \\\n  -p §",
    "redis-cli -h cache -a § ping",
    "mongosh -u app -p §",
    "sqlcmd -U sa -P '§'",
    "ldapsearch -x -w §",
    "unzip -P § a.zip",
    "openssl pkcs12 -passin pass:§",
    "htpasswd -bc users me §",
    "echo § | docker login --password-stdin",
    "echo 'root:§' | chpasswd",
    "sqlplus scott/§@orcl",
    "ALTER ROLE app PASSWORD '§';",
    "machine example.com\n  login me\n  password §",
    "localhost:5432:*:app:§",
    "app:§@tcp(db:3306)/shop",
    "post(url, auth=('me', '§'))",
    'HTTPBasicAuth(user, "§")',
]
# Forms that need a value that is no word.
LOOSE = [
    "| Password | § |",
    "| User | Password |\n|---|---|\n| admin | `§` |",
    "**Password:** §",
    "Password (staging): §",
    "password for the staging box: §",
    "I changed the password to §.",
    "use § as the password",
    '<input value="§" name="password">',
    "password: |\n  §",
    "pwd: §",
    "the admin password's §",
    "密码：\u3000§",
    "DB_PASSWORD_REPLICA=§",
    "keytool -storepass §",
    'smtp.login("me", "§")',
    'DriverManager.getConnection(url, "app", "§")',
    'props.put("password", "§");',
    "credentials: admin / §",
    "数据库密码：§",
    "密碼改成§了",
    "口令 §",
    "パスワードは§です",
    "Passwort: §",
    "пароль: §",
]
# Forms that need a value drawn at random.
KEYED = [
    "MAPS_KEY_PROD=§",
    "TOKEN_GITLAB=§",
    'val apiKey: String = "§"',
    "X-Api-Key: §",
    "PRIVATE-TOKEN: §",
    "Authorization: §",
    'headers.set("X-Auth-Token", "§")',
    "//registry.example/:_authToken=§",
    "aws configure set aws_secret_access_key §",
    "gh secret set DEPLOY_TOKEN --body §",
    "kubectl create secret generic s --from-literal=api-key=§",
    "cli --token § run",
    'api-key = ["§"]',
    'curl -b "sid=§" https://example.com',
    "gh auth login --with-token <<< §",
    "Cookie: theme=dark; sid=§; lang=en",
    "https://§@git.example.com/a.git",
    "https://maps.example.com/v2?q=x&key=§&z=3",
    "https://blob.example.com/a?sv=1&sig=§",
    "curl -u §: https://example.com",
    "here's my api key §",
    "Here is the token:\n```\n§\n```",
    "§ is my api key",
    "访问令牌是 §",
    "密钥为“§”",
]
HARMLESS = [
    "docker run -e DB_PASSWORD= \\\n  --restart always queue:stable",
    "docker run -e DB_PASSWORD= acme/queue-server:stable",
    "API_TOKEN= PORT=8080 make serve",
    "api_key: os.environ/ROUTER_KEY_2",
    "api_key: env:ROUTER_KEY and secret: vault:kv/app1",
    "password: op://team/db1/password",
    "password: ${{ secrets.DB_PASSWORD }}",
    "password: !secret db_password",
    "DB_PASSWORD: ${DB_PASSWORD:?missing}",
    "password = var.db_password",
    "secret = base64.b64decode(raw)",
    'password = config["password"]',
    'required = {"password": ["required"]}',
    "apiKey: process.env.S3_API_KEY!,",
    'password = os.getenv("DB_PASSWORD", "")',
    'token = request.headers.get("X-Token", None)',
    "connect(user=user, password=db_password)",
    "password: Optional[str] = None",
    "password: z.string().min(8),",
    "password VARCHAR(255) NOT NULL",
    'fields = ("username", "password", "email")',
    'needed = ["DB_PASSWORD", "S3_BUCKET"]',
    '"password": "Enter your password"',
    '"password": "请输入密码"',
    "PASSWORD_MIN_LENGTH=12 PASSWORD_FILE=/run/secrets/db1",
    "SECRET_NAME=prod-db-2 TOKEN_URL=https://example.com/oauth2/token",
    "API_KEY=your-key-here or API_KEY=sk-... or API_KEY=xxxxxxxx",
    "Design token: spacing-large-200, and token: color.brand.500",
    "token: --radius-2xl",
    'token = "IDENTIFIER"; next_token = tokens[i+1]',
    "Unexpected token: T_STRING2",
    'eos_token: "<|im_end|>"',
    "token count: 128000, max_tokens: 200000, tokens: 12.5k",
    f"cache key: {HEX}, primary key {RANDOM}, public key: {RANDOM}",
    f"idempotency_key={RANDOM} nextPageToken={RANDOM}",
    "key: user:1234:profile:v2",
    '{"key": "123e4567-e89b-12d3-a456-426614174000"}',
    "session_id: 123e4567-e89b-12d3-a456-426614174000",
    f"The token refresh was fixed in {HEX}12ab34cd",
    "Fix password reset (9fceb02)",
    "see auth/token.go:123 and password.py:40-52",
    "--- PASS: TestLogin2Factor (0.02s)",
    "The password is 12-character, and the secret is base64-encoded",
    "| password | string | required |\n| token | 4096 | limit |",
    "docker run -p 8080:80 app && docker login && mkdir -p build2",
    "docker login -u me -p $REGISTRY_PASSWORD",
    "Use --password to give it, or --token when asked",
    "https://developer2024@git.example.com/a.git",
    "Cookie: theme=dark; lang=en-US",
    "main.go:5432:12:error:unused",
    'fetch(url, {credentials: "include"})',
    "密码是必填项，密码长度为12位，令牌是JWT格式",
]


@pytest.mark.parametrize(
    ("forms", "secrets"),
    [(FIRM, (WORD, CHOSEN, RANDOM, HEX)), (LOOSE, (CHOSEN, RANDOM)), (KEYED, (RANDOM, HEX))],
    ids=("firm", "loose", "keyed"),
)
def test_the_value_is_masked_and_nothing_else(forms, secrets):
    results = {(form, redact(form.replace("§", secret))) for form in forms for secret in secrets}
    assert sorted(got for form, got in results if got != form.replace("§", MASK)) == []


def test_look_alikes_are_left_alone():
    assert [redact(text) for text in HARMLESS if redact(text) != text] == []


@pytest.mark.parametrize(
    "secret", [f"Zq4({RANDOM})x", f"/{RANDOM}+a==", "a&b;c!9x", RANDOM * 300, f"({CHOSEN})"]
)
def test_a_value_is_masked_whole(secret):
    assert redact(f"password: {secret} next") == f"password: {MASK} next"


@pytest.mark.parametrize(
    "form", ["db --password §", "cli --token §", "token=§", "pwd: §", '"password", "§"']
)
def test_a_passphrase_that_is_spelt_like_a_name(form):
    assert redact(form.replace("§", "purple-otter-71")) == form.replace("§", MASK)


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_long_paste_loses_every_secret_and_nothing_after_them(gap):
    for form in (*FIRM, *LOOSE, *KEYED):
        pasted = gap.join([form.replace("§", RANDOM)] * 12)
        kept = redact(f"{pasted}\n\nThe end")
        assert kept.endswith("The end") and (gap == " " or RANDOM not in kept), form


def test_a_random_string_a_few_words_from_its_label():
    form = "The API key that the vendor sent us yesterday, §, works"
    assert redact(form.replace("§", RANDOM)) == form.replace("§", MASK)


def test_a_removal_that_joins_a_label_to_its_value():
    assert redact(f"pass<private>x</private>word={CHOSEN}") == f"password={MASK}"


_PIECES = st.sampled_from([*FIRM, *LOOSE, *KEYED, *HARMLESS]).flatmap(
    lambda form: st.sampled_from([form, *form.split("§")])
)
_VALUES = st.sampled_from([RANDOM, HEX, CHOSEN, WORD, MASK, " ", "\n", '"', "İ"])


@settings(max_examples=300)
@given(st.lists(_PIECES | _VALUES, max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once
    assert once != MASK or len(text) < 200
