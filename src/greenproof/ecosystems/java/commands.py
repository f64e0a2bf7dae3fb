"""How Java's tests are started."""

from greenproof.ecosystems.commands import Commands

COMMANDS = Commands(
    builders=("mvn", "mvnw", "gradle", "gradlew"),
    skipping_options=("-DskipTests", "-Dmaven.test.skip"),
)
