plateau_add_folders()
plateau_part(report FOLDERS document words formats page nights export
             USES plateau_store plateau_trend PACKAGES jansson zlib)
plateau_embed(plateau_report page_style page/page.css)
plateau_embed(plateau_report page_script page/page.js)
