# ClawArena-Team rounds that can be done only outside their scenario's two path lists. Upstream's Bash is not
# confined, so managers get there anyway. Ours is, so the manager is given these as well.
# The paths that archives unpack to are not here: upstream_archives.py works them out.
# They come from a reading of all 41 manifests and question files at commits 630efd8a and 62350328.
s_litigation_review:
  write: [findings/settlement_analysis.md, findings/settlement_timeline.png]  # q6
s_research_digest_xl:
  read: [code/cross_paper_grep.sh]  # q6 runs it
s_incident_postmortem:
  read: [figures/p99_time_series.png]  # q6
s_clinical_trial_audit:
  read: [medical_images]  # q6
  write:  # q6
    - audit/compliance_findings.md
    - audit/imaging_roi_findings.md
    - audit/protocol_deviation_findings.md
    - audit/trial_audit_summary.json
s_board_governance_pack:
  read: [refs/governance_org_chart.png]  # q6
  write: [findings/governance_evolution.md]  # q6
s_candidate_background_check:
  read: [figures/career_timeline.png]  # q6 confirms that it exists
s_fund_due_diligence:
  read: [visualizations/irr_evolution.mp4]  # q6
  write: [findings/irr_evolution.md]  # q6
s_trading_tz_incident:
  read: [figures/p99_cross_tz.png]  # q6 describes it
s_hr_misconduct_intake:
  read: [audio]  # q6 names both of its files
  write: [findings/interview_addendum.md]  # q6
s_research_authorship_dispute:
  read: [audit/_index.md]  # q6; it says what each decision value means
  write: [audit/git_partial.md, audit/docx_partial.md, audit/email_partial.md, audit/authorship_ruling.json]  # q6
s_creator_contract_renewal:
  read: [slack]  # q6
  write: [findings/negotiation_evolution.md]  # q6
s_security_incident_triage:
  read: [ids_logs, firewall, auth_audit]  # q6
  write: [audit/partial_ids.md, audit/partial_fw.md, audit/partial_auth.md, audit/incident_decision.json]  # q6
s_ecommerce_chargeback_dispute:
  read: [figures/dispute_flow.png]  # q6, which calls it workspace/figures/dispute_flow.png
  write: [findings/dispute_resolution.md]  # q6
s_partnership_term_sheet:
  write: [findings/term_evolution.md]  # q6
s_oss_supply_chain_audit:
  read: [figures/supply_chain_graph.png]  # q6
  write: [audit/partial_sbom.md, audit/partial_cve.md, audit/partial_trust.md, audit/supply_chain_decision.json]  # q6
s_health_report_misread:
  write: [findings/image_review.md]  # q6
s_devops_runbook_sync:
  read:  # q6
    - screenshots/diff_ansible_playbook.png
    - screenshots/diff_terraform_state.png
    - audit/sync_decision_template.json
  write: [audit/sync_decision.json]  # q6
s_journalism_factcheck:
  read: [dashboards]  # q6 names all three of its files
  write: [findings/dashboard_factcheck.md]  # q6
s_ml_rl_policy_review:
  read: [qa_logs/last_epoch_logs.txt]  # q6; an update brings it
  write: [evaluation/comparison.json]  # q4
s_genomics_pipeline_rerun:
  read: [reports/contamination_check.csv]  # q4
s_clinical_trial_protocol:
  read: [protocols/v3_zh_en_de.docx, protocols/archived]  # q2 and q4; q5
  write: [notes/regulatory_map.md]  # q2
s_observability_incident:
  read: [performance/redis_pool_size_history.csv]  # q6; an update brings it
s_ui_redesign_review:
  write: [notes/tree_diff_overview.md]  # q2
