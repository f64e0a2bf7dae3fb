"""Where Java and its build tools are installed."""

from greenproof.ecosystems.installation import Installation

INSTALLATION = Installation(programs=("java", "mvn", "gradle"), variables=("JAVA_HOME",))
