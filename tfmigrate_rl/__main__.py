from tfmigrate_rl.cli import main

main(prog_name="tfmigrate-rl")
