# What is installed beside the program. scripts/package makes its packages from the same tree.
install(FILES CONTRIBUTING.md LICENSE README.md DESTINATION share/doc/strata)
install(DIRECTORY docs examples integrations DESTINATION share/doc/strata
        PATTERN __pycache__ EXCLUDE)
# The docs point into these tables, which the program has built in.
install(DIRECTORY data DESTINATION share/doc/strata PATTERN deploy EXCLUDE)
install(CODE "set(emulator \"${CMAKE_CROSSCOMPILING_EMULATOR}\")
              set(program \"$<TARGET_FILE:strata>\")
              include(\"${CMAKE_CURRENT_LIST_DIR}/install_generated.cmake\")")
