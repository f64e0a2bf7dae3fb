"""Java needs no install step in CI, since Maven and Gradle fetch dependencies. Its tests have a folder."""

from greenproof.ecosystems.ci_setup import CiSetup

CI_SETUP = CiSetup()
