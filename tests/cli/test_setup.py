"""tools/packages.sh on pretend machines: a PATH that holds only the programs given to it."""

import shutil
import subprocess

from harness import ROOT, Case

# Records its arguments, and "installs" the programs of the build group.
APT_GET = """echo "apt-get $*" >> log
if [ "$1" = install ]; then
    for name in make cc lemon re2c esbuild protoc-c; do ln -sf "$TRUE" "bin/$name"; done
fi
"""


class Setup(Case):
    def machine(self, **scripts):
        for name, body in scripts.items():
            self.write(f"bin/{name.replace('_', '-')}", f"#!/bin/sh\n{body}\n").chmod(0o755)
        for name in ("dirname", "env", "grep", "ln", "sed", "sort", "tr"):
            (self.dir / "bin" / name).symlink_to(shutil.which(name))

    def packages(self, action, status):
        done = subprocess.run(
            ["/bin/sh", ROOT / "tools/packages.sh", action, "build"],
            cwd=self.dir,
            env={"PATH": str(self.dir / "bin"), "TRUE": str(self.write_true())},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def write_true(self):
        path = self.write("true", "#!/bin/sh\n")
        path.chmod(0o755)
        return path

    def log(self):
        log = self.dir / "log"
        return log.read_text() if log.exists() else ""

    def test_root_without_a_compiler_installs_without_sudo_and_only_once(self):
        self.machine(id="echo 0", apt_get=APT_GET, make="")
        self.assertRegex(self.packages("install", 0), "Installing: .*gcc .*liblmdb-dev")
        self.assertRegex(self.log(), r"\Aapt-get update.*\napt-get install .* gcc .*\n\Z")
        self.assertNotIn(" make ", self.log())
        self.assertEqual(self.packages("install", 0), "")

    def test_a_user_gets_sudo(self):
        self.machine(id="echo 1000", apt_get=APT_GET, sudo='echo sudo >> log; exec "$@"')
        self.packages("install", 0)
        self.assertEqual(self.log().count("sudo\n"), 2)

    def test_a_user_without_sudo_is_told_what_to_run(self):
        self.machine(id="echo 1000", apt_get=APT_GET)
        self.assertIn("apt-get install esbuild gcc", self.packages("install", 1))
        self.assertEqual(self.log(), "")

    def test_a_check_installs_nothing(self):
        self.machine(id="echo 0", apt_get=APT_GET)
        self.assertIn("make setup", self.packages("check", 1))
        self.assertEqual(self.log(), "")

    def test_another_system_gets_the_list(self):
        self.machine(id="echo 0")
        self.assertRegex(self.packages("install", 1), "Debian names: .*re2c")
