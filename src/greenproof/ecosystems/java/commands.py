"""How Java's tests are started."""

from greenproof.ecosystems.commands import Commands

COMMANDS = Commands(
    names_in_tickets=("junit",),
    builders=("mvn", "mvnw", "gradle", "gradlew"),
    skipping_options=("-DskipTests", "-Dmaven.test.skip"),
)
