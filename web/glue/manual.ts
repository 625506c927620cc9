// Gives the manual the theme that was chosen in the page. See web/app/src/components/theme.rs.

document.documentElement.className = localStorage.getItem("slotscope.v1.theme") ?? "";
