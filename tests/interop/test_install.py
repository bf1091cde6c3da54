"""`make install`, and what it installs as seen by groff and zsh."""

import os
import select
import subprocess

from harness import ROOT, SHOP, TIMEOUT, Case, needs


class Install(Case):
    def make(self, target):
        env = {k: v for k, v in self.env.items() if k not in ("MAKEFLAGS", "MFLAGS")}
        where = [f"DESTDIR={self.dir}/st age", "PREFIX=/opt/p"]
        subprocess.run(["make", "-s", target, *where], cwd=ROOT, env=env, check=True)

    def setUp(self):
        super().setUp()
        self.make("install")
        self.prefix = self.dir / "st age/opt/p"

    def test_it_runs_outside_the_checkout_and_uninstalls(self):
        diff = [self.prefix / "bin/profdb", "diff", SHOP / "base", SHOP / "slower"]
        self.assertIn(b"applyDiscounts", subprocess.check_output(diff, cwd=self.dir))
        self.make("uninstall")
        self.assertEqual([path for path in self.prefix.rglob("*") if path.is_file()], [])

    @needs("groff")
    def test_the_man_page_formats_without_warnings(self):
        groff = [
            "groff",
            "-man",
            "-ww",
            "-Tascii",
            "-P-bu",
            self.prefix / "share/man/man1/profdb.1",
        ]
        done = subprocess.run(groff, capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        self.assertIn("profdb query '{} | types'", done.stdout)

    @needs("zsh")
    def test_zsh_completes(self):
        functions = self.prefix / "share/zsh/site-functions"
        self.write(
            ".zshrc",
            f"fpath=('{functions}' $fpath); autoload compinit; compinit -u -D\n"
            'profdb() { print "ran<$*>"; }\n',
        )
        self.write("profile.folded", "")
        master, slave = os.openpty()
        env = {**self.env, "ZDOTDIR": str(self.dir), "TERM": "dumb"}
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        zsh = subprocess.Popen(
            ["zsh", "-d", "-i"], cwd=self.dir, env=env, start_new_session=True, **streams
        )
        for cleanup, *args in [(os.close, master), (os.close, slave), (zsh.wait,), (zsh.kill,)]:
            self.addCleanup(cleanup, *args)
        os.write(master, b"profdb --db x che\tprofi\t--pal\tgr\t\n")
        shown = b""
        while b">\r\n" not in shown and select.select([master], [], [], TIMEOUT)[0]:
            shown += os.read(master, 4096)
        self.assertIn(b"ran<--db x check profile.folded --palette=green>", shown)
