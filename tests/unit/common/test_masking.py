"""A credential is masked in whatever syntax a driver prints it, and names are not."""

import json
import textwrap

import pytest

from tests.unit.explain.samples import failed, row
from volready.agent.cli import main
from volready.agent.common.masking import redact

# In these, the syntax alone must show that it is a secret.
SYNTAXES = r"""
-o user=me,passwd=@@,vers=3.0
pw=@@
db.password = @@
PGPASSWORD=@@ psql
Password: @@
password: '@@'
password "@@" was refused
chapSecret: @@
X-Auth-Token: @@
X-Api-Key: @@
Authorization: Token @@
Authorization: Basic @@
Cookie: theme=dark; sid=@@
map[Authorization:[Bearer @@] Accept:[text]]
{"clientSecret": "@@"}
{"passphrase":"it\"s @@"}
{"token" : "@@"}
{\\\"adminKey\\\":\\\"@@\\\"}
{&quot;password&quot;:&quot;@@&quot;}
{'secret_key': b'@@'}
{:password=>"@@"}
{"name":"ADMIN_PASS","value":"@@"}
{"credentials":{"a":"b","c":"@@"}}
map[pool:rbd userKey:@@ zone:a]
map[key:@@]
map[password:two @@ user:me]
map[user:me password:two @@]
map[csi.test/luks-passphrase:@@]
{User:me Pass:@@ Port:22}
&api.Login{User:"me", APIKey:"@@"}
map[string]string{"encryptionKey":"@@"}
Secrets:map[string]string{"a":"b", "c":"@@"}
{Name:password Value:@@}
parameters:{key:"accountKey"  value:"@@"}
secrets:<key:"a" value:"@@" >
Password:[]byte("@@")
Password:(*string)("@@")
<chap-secret>@@</chap-secret>
<ns:Password type="plain">two @@</ns:Password>
<password><![CDATA[@@]]></password>
<entry name="password" value="@@"/>
<key>password</key><string>@@</string>
adminPasswordOverride=@@
invalid credentials me:@@
me/@@@db:1521
nvme connect -S @@
<param name="password">@@</param>
<login user="me" password="@@"/>
tool --api-token @@
tool -password @@
tool --secret-access-key '@@'
["tool", "--password", "@@"]
[tool --key @@]
iscsiadm -n discovery.sendtargets.auth.password_in -v @@
iscsiadm --name=node.session.auth.password --value=@@
["-n" "node.session.auth.password" "-v" "@@"]
smbclient --user=WORK/me%@@
rpcclient -U 'me%@@'
curl -u me:@@ https://array.test
curl --user me:@@
sshpass -p@@ ssh
mysql -h db -p@@
redis-cli -h db -a @@
ldapsearch -x -w @@
docker login -u me -p @@
net use Z: \\files\mail @@ /user:me
cmdkey /add:files /pass:@@
ConvertTo-SecureString -String @@ -AsPlainText
echo -n @@ | cryptsetup open
mc alias set s3 https://s3.test me @@
https://me:a/b#@@@files.test/x
https:\/\/me:@@@files.test
me:@@@tcp(db:3306)/jfs
//me:@@@files/mail
https://s3.test/b?X-Amz-Signature=@@&x=1
https://api.test/?access_token=@@
next=%2Flogin%3Fpassword%3D@@
smb%3A%2F%2Fme%3A@@%40files
AccountName=a;AccountKey=@@;EndpointSuffix=test
Server=db;Pwd=two @@;Timeout=3
SharedAccessSignature=@@
-----BEGIN EC PRIVATE KEY----- @@ -----END EC PRIVATE KEY-----
""".strip().split("\n")
# In these it is the form, or a word nearby.
FORMS = [
    ("the login with password @@ failed", "hunter22"),
    ("wrong password for me: @@", "hunter22"),
    ("the token is @@", "4f0c9a7be1d24c55a0b3e6f1d8c27a90"),
    ("secret: @@", "Summer2031!"),
    ("unknown option @@ given", "rT7kQ2mXw9Lb"),
    ("tool -x @@", "rT7kQ2mXw9Lb"),
    ("Key:[@@]", "116 117 108 105 112"),
    ("got []byte{@@}", "0x74, 0x75, 0x6c"),
    ("cannot decode @@", "AQB" + "tulip" * 7 + "=="),
    ("refused @@", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.tulip"),
    ("refused @@", "AKIA" + "MADEUP00" * 2),
    ("refused @@", "AKIA" + "MADEUP00" * 2 + ":tulip"),
    ("refused @@", "aB3/dE6+" * 5),
    ("refused @@", "AIza" + "tulip" * 7),
    ("refused @@", "hvs." + "tulip" * 5),
    ("refused @@", "DHHC-1:00:tuliptulip:"),
]
CASES = [(syntax, "tuliptree") for syntax in SYNTAXES] + FORMS
ERROR = "mount error(13): Permission denied"


@pytest.fixture
def explain(tmp_path, capsys):
    def explain(text):
        """The answer, and the file that is saved with it, which holds the whole message."""
        (given := tmp_path / "given").write_text(text)
        assert main(["explain", "-f", str(given), "-o", "json", "--save", str(tmp_path / "saved")]) == 0
        return capsys.readouterr().out, (tmp_path / "saved").read_text()

    return explain


def pieces_in(text, secret):
    return [
        secret[start : start + 5] for start in range(len(secret) - 4) if secret[start : start + 5] in text
    ]


@pytest.mark.parametrize(("syntax", "secret"), CASES)
def test_a_credential_is_masked_and_the_cause_is_kept(explain, syntax, secret):
    text = f"{syntax.replace('@@', secret, 1)} : {ERROR}"
    answer, saved = explain(row(failed(text)))
    assert "***" in saved and pieces_in(answer + saved + redact(text), secret) == []
    assert json.loads(answer)["causes"][0]["reason"] == "AccessDenied" and ERROR in saved


@pytest.mark.parametrize(
    "text", ["conf:\n  password: two tuliptree\n", "conf:\n  privateKey: |\n    a\n    tuliptree\n  b: c"]
)
def test_so_is_one_in_a_quoted_file(text):
    assert "tulip" not in redact(text)


@pytest.mark.parametrize(
    "carrier",
    ["-o user=me,password=@@ //a/b", "dial redis://me:@@@db/1", '{"token":"@@"}', "tool --secret @@"],
)
def test_so_is_one_that_a_screen_has_wrapped(explain, carrier):
    secret = "qwzvkxjqpzwvqk"
    text = failed(f"{ERROR} after {carrier.replace('@@', secret, 1)} was tried on the node")
    for width in [*range(31, 60, 4), *range(len(text) - 55, len(text) - 20)]:
        cut = "\n".join(text[start : start + width] for start in range(0, len(text), width))
        assert pieces_in("".join(explain(cut)), secret) == [], cut
    for width in range(30, 130, 15):
        assert pieces_in("".join(explain(textwrap.fill(text, width))), secret) == [], width


@pytest.mark.parametrize(
    "text",
    [
        'secret "db-password" not found',
        "couldn't find key password in Secret mail/db1",
        "references non-existent secret key: tls.key",
        "references non-existent secret key: s3AccessKey",
        "failed to get secret: a-rather-long-name-of-a-secret-2",
        "could not get the secret: ceph01",
        'failed to fetch token: serviceaccounts "default" not found',
        'for volume "db-password" : timed out',
        'for volume "data" : {"code": 403}',
        "cannot read the password: permission denied",
        "missing field userKey in secrets",
        '"Failed to sync" secret="mail/tls" key="mail/data"',
        "map[csi.storage.k8s.io/node-stage-secret-name:smb secretNamespace:mail]",
        "{Key:topology.kubernetes.io/zone Operator:In Values:[a]} topologyKey=zone",
        "Secret:nil,ConfigMap:nil --key-file /etc/luks --secret-name db1",
        "failed to fetch volume file (key:gv0)",
        "vol-0a1b2c3d4e5f60718 pvc-3f2a9c1e-7b4d-4e8a-9c0f-1d2e3f4a5b6c fs-0123abcd::fsap-0a1b",
        "0001-0009-rook-ceph-0000000000000002-8f1c2d3e-aaaa-11ee-bbbb-0242ac110002",
        "/subscriptions/1/resourceGroups/MC_a1B2_c3D4/providers/Microsoft.Compute/disks/aB3dE6gH9",
        "volume id rT7kQ2mXw9Lb, RequestId: kQ2mXw9LbrT7, UUID=0a1b-2c3d",
        "iqn.2003-01.test.array:disk1 tank/mail@monday image:1.2@sha256:0a1b",
        "EC2RoleRequestError on Standard_D2s_v3 with NFSv4ACL, bypass=on, disk=sdb, basic authentication",
    ],
)
def test_a_name_is_not_masked(text):
    assert redact(text) == text
