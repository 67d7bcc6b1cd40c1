"""What the Snakefile and its scripts need: fingerprints, resources, jobs and the output folder."""
