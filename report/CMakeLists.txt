plateau_part(report FOLDERS stats trend stacks levels findings text history alerting
             render render/document render/sections render/formats render/page render/export
             USES plateau_store PACKAGES zlib)
plateau_embed(plateau_report page_style render/page/page.css)
plateau_embed(plateau_report page_script render/page/page.js)
