# What is installed beside the command and the libraries, and the packages that hold it all.
set(man_page ${CMAKE_CURRENT_BINARY_DIR}/costfence.1)
set(completion ${CMAKE_CURRENT_BINARY_DIR}/costfence.bash)
add_custom_command(OUTPUT ${man_page}.gz ${completion}
                   COMMAND costfence_cli generate man > ${man_page}
                   COMMAND gzip -9nf ${man_page}
                   COMMAND costfence_cli generate bash > ${completion}
                   DEPENDS costfence_cli)
add_custom_target(manual ALL DEPENDS ${man_page}.gz ${completion})

set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/costfence)
install(FILES ${man_page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completion} RENAME costfence
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Nothing goes to /etc: no upgrade or removal of a package touches an operator's policy.
install(DIRECTORY ../config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/costfence)
# The manual links to the other three.
install(DIRECTORY ../docs ../config ../examples ../odbcinst DESTINATION ${doc_dir}
        PATTERN __pycache__ EXCLUDE)
install(FILES ../README.md DESTINATION ${doc_dir})
install(FILES ../LICENSE RENAME copyright DESTINATION ${doc_dir})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME costfence)
set(CPACK_PACKAGE_FILE_NAME costfence-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The CostFence project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "ODBC driver that refuses costly SQL")
set(CPACK_PACKAGE_DESCRIPTION
    "CostFence stands in front of the real ODBC driver, asks the database what each
statement would cost, and refuses those over a limit with advice on a rewrite.
Run 'costfence install' to register it with unixODBC.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS unixodbc)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
